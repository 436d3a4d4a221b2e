"""The addresses at which a phone on the same network can reach this computer."""

import socket
from typing import NamedTuple

from emberwatch.console.address import EVERY_INTERFACE, is_loopback


class Interface(NamedTuple):
    name: str
    address: str


def reachable_at(host: str) -> list[Interface]:
    """Read from the system's own table, so nothing is sent to find out."""
    import psutil

    if host not in EVERY_INTERFACE:
        return [Interface("", host)]
    working = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    return [
        Interface(name, each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in working and each.family == socket.AF_INET and not is_loopback(each.address)
    ]
