"""Sending a cell its values, and bringing its changes back onto the originals."""
