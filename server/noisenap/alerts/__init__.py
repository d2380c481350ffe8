"""Fleet health, alerts, and the notices that tell people of them."""
