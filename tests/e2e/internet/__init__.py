"""A small internet for sandboxes to reach: a namespace behind a veth, with no route onward.

    this process and the server               the internet
    198.51.100.2, 2001:db8:f::2  --- veth ---  names and the proxy   203.0.113.53
    (HOST_ADDRESSES)                           one.test              203.0.113.1, 2001:db8:1::1
                                               two.test              203.0.113.2, 2001:db8:2::2

Its servers are threads of this process, so a test reads and steers them directly.
"""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from internet.content import Content
from internet.names import Names
from internet.proxy import Proxy
from internet.sites import ECHO_PORT, Site
from internet.sockets import Servers
from netns import Namespace, ip, leave_the_real_network

__all__ = ["ECHO_PORT", "HOST_ADDRESSES", "SERVICES_ADDRESS", "Internet", "running_internet"]

HOST_ADDRESSES = ("198.51.100.2", "2001:db8:f::2")
SERVICES_ADDRESS = "203.0.113.53"
UPLINK = "uplink"
_ROUTER_ADDRESSES = ("198.51.100.1", "2001:db8:f::1")
_PROXY_PORT = 3128


class Internet:
    """Each site serves HTTP on 80 and 8080, HTTPS on 443 and 8443, and echoes TCP and UDP on 7."""

    def __init__(self, folder: Path, namespace: Namespace, closers: ExitStack) -> None:
        self._namespace, self._closers = namespace, closers
        self.content = Content(folder)
        self.one = Site("one.test", "203.0.113.1", "2001:db8:1::1", self.content)
        self.two = Site("two.test", "203.0.113.2", "2001:db8:2::2", self.content)
        self.names = Names()
        self.proxy = Proxy(f"http://{SERVICES_ADDRESS}:{_PROXY_PORT}", self.names)
        self.reset()
        self._connect()
        namespace.call(self._serve)

    @property
    def settings(self) -> dict[str, str]:
        """What makes a server use this internet's names, and trust its sites."""
        authority = str(self.content.authority)
        return {"RAMET_DNS_SERVERS": SERVICES_ADDRESS, "RAMET_EXTRA_CA": authority}

    def reset(self) -> None:
        """Forgets what was asked and what was set, and lets every held response end."""
        self.names.reset()
        self.proxy.reset()
        for site in (self.one, self.two):
            site.reset()
            for name in (site.name, f"*.{site.name}"):
                self.names.set(name, site.ipv4, site.ipv6)

    def _connect(self) -> None:
        ip(
            f"link add {UPLINK} type veth peer name downlink netns {self._namespace.thread_id}",
            *_link_commands(UPLINK, HOST_ADDRESSES),
            *(f"route add default via {address}" for address in _ROUTER_ADDRESSES),
        )
        self._closers.callback(ip, f"link delete {UPLINK}")
        # Ramet leaves this to the operator, and without it sandboxes have only IPv4.
        Path("/proc/sys/net/ipv6/conf/all/forwarding").write_text("1")
        self._namespace.call(self._configure_router)

    def _configure_router(self) -> None:
        # As a router with no routes, it refuses a packet for anywhere else, and nobody waits.
        for setting in ("ipv4/ip_forward", "ipv6/conf/all/forwarding"):
            Path("/proc/sys/net", setting).write_text("1")
        own = (SERVICES_ADDRESS, self.one.ipv4, self.one.ipv6, self.two.ipv4, self.two.ipv6)
        ip(
            *_link_commands("downlink", _ROUTER_ADDRESSES),
            *(f"address add {address} dev lo{' nodad' * (':' in address)}" for address in own),
        )

    def _serve(self) -> None:
        servers = self._closers.enter_context(closing(Servers()))
        servers.add_udp(SERVICES_ADDRESS, 53, self.names.answer_datagram)
        servers.add_tcp(SERVICES_ADDRESS, 53, self.names.serve)
        servers.add_tcp(SERVICES_ADDRESS, _PROXY_PORT, self.proxy.serve)
        for site in (self.one, self.two):
            for address in (site.ipv4, site.ipv6):
                servers.add_udp(address, ECHO_PORT, site.echo_datagram)
                servers.add_tcp(address, ECHO_PORT, site.echo)
                for port in (80, 8080):
                    servers.add_tcp(address, port, site.serve_http)
                for port in (443, 8443):
                    servers.add_tcp(address, port, site.serve_https)
        servers.start()


@contextmanager
def running_internet() -> Iterator[Internet]:
    """Leaves the real network, and makes a new internet this process's default route."""
    leave_the_real_network()
    with ExitStack() as closers:
        folder = closers.enter_context(tempfile.TemporaryDirectory(prefix="ramet-internet-"))
        namespace = closers.enter_context(closing(Namespace()))
        yield Internet(Path(folder), namespace, closers)


def _link_commands(link: str, addresses: tuple[str, str]) -> list[str]:
    ipv4, ipv6 = addresses
    return [
        f"link set {link} addrgenmode none",
        f"link set {link} up",
        f"address add {ipv4}/24 dev {link}",
        f"address add {ipv6}/64 dev {link} nodad",
        # A router solicits neighbours from its link-local address, so that must be usable at once.
        f"address add fe80::{ipv6.rpartition(':')[2]}/64 dev {link} nodad",
    ]
