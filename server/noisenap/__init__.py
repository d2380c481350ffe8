"""The noisenap server, command line and sensor tools."""
