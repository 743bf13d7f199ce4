"""The engine processes, and the template that they are forked from."""
