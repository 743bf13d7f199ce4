"""Runs one call: its context, surroundings, captured output and packed errors. It knows no runtime."""
