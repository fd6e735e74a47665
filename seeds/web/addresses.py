"""Which addresses an untrusted URL may lead to."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # older versions of Python take most of it for global
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


def is_public(address: str) -> bool:
    """False for private, loopback, link-local, shared, reserved and multicast addresses, however they are wrapped."""
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_ASSIGNMENTS
    if inner := _wrapped(ip):
        return is_public(str(inner))
    return ip.is_global and ip in _GLOBAL_UNICAST


def _wrapped(ip: IPv6Address) -> IPv4Address | None:
    return IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
