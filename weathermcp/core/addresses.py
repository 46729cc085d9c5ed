import ipaddress


def subscriber_of(address: str) -> str:
    """What a limit for each address counts by. One IPv6 subscriber has a /64 to choose from."""
    if ":" not in address or "." in address:
        return address
    return str(ipaddress.ip_network((address.partition("%")[0], 64), strict=False))
