"""Pages for a browser. They read through the services, and change things only through the REST API."""

from noisenap.dashboard.sessions import sign_in_link

__all__ = ["sign_in_link"]
