"""Keeps what happened, and answers questions about it. It knows no scheduler."""
