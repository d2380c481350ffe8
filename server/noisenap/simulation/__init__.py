"""Simulated sensors: the real firmware on a simulated board with a fast clock."""
