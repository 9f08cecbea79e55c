"""Refuses the addresses at which clouds hand out credentials, so that no HTTP collector calls them."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from apps.collectors.model import PollFailed

NAT64 = ip_network("64:ff9b::/96")
# The metadata services of AWS over IPv6, of Google over IPv6 and of Alibaba are not link-local.
METADATA = {ip_address("fd00:ec2::254"), ip_address("fd20:ce::254"), ip_address("100.100.100.200")}


def check_address(text: str) -> None:
    """Raises PollFailed for a link-local, multicast, unspecified or cloud metadata address."""
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if address.is_link_local or address.is_multicast or address.is_unspecified or address in METADATA:
        raise PollFailed(
            "forbidden", f"{text} is a link-local or reserved address, which BenchHub does not call."
        )
