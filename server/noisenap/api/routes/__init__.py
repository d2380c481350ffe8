"""One module for each group of routes under /api/v1, each with its own `router`."""
