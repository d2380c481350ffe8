"""Where plaintext may go."""

import ipaddress


def is_loopback(host: str) -> bool:
    """Whether traffic to that host stays on this machine."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
