"""Starting a server's processes and keeping them up."""

from noisenap.serve.supervisor import Server

__all__ = ["Server"]
