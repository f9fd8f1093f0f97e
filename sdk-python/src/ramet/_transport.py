"""How connections are made."""

import ipaddress
import socket
import urllib.request
from collections.abc import Callable
from typing import TypeVar

import httpx

from ramet._errors import InvalidRequest

_Transport = TypeVar("_Transport")

# A command may be silent for hours, so only TCP can tell it from a dead peer: in about a minute.
# The idle time is TCP_KEEPALIVE on macOS and TCP_KEEPIDLE elsewhere.
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}


def default_transport(build: Callable[..., _Transport], url: str) -> _Transport:
    """One of httpx's two transports, with no cap on connections."""
    options = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
        (socket.IPPROTO_TCP, getattr(socket, name), value)
        for name, value in _KEEPALIVE.items()
        if hasattr(socket, name)
    ]
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
    try:
        return build(limits=limits, socket_options=options, proxy=proxy_for(httpx.URL(url)))
    except (ValueError, ImportError, OSError, httpx.InvalidURL) as error:
        raise InvalidRequest(
            f"The environment's proxy or certificate settings cannot be used for {url}: {error}"
        ) from error


def proxy_for(url: httpx.URL) -> str | None:
    # A proxy's loopback is not ours, and it would see the key.
    if _is_this_machine(url.host) or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
