"""What a sensor must know of the broker."""

from fastapi import APIRouter

from noisenap.api.context import CurrentSite
from noisenap.broker.tls import BrokerAccess, broker_access

router = APIRouter(tags=["server"])


@router.get("/broker")
def broker(site: CurrentSite) -> BrokerAccess:
    """The host, port and CA that sensors are flashed with. 409 while the server has no public host."""
    return broker_access(site)
