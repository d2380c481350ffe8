"""The REST API. Routes stay thin: they parse, call a service and shape its result."""
