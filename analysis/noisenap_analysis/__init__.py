"""Arrays in, results out: noise indicators, duty-cycle plans and feature selection."""
