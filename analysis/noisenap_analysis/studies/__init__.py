"""The two papers' experiments, repeated on any data."""
