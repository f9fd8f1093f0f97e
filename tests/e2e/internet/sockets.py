"""Listens on many addresses with one thread, and gives each connection a thread of its own."""

import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

PIECE_BYTES = 65_536


class Servers:
    """Its sockets and threads are in the namespace of the thread that adds and starts them."""

    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._stop, stopped = socket.socketpair()
        self._sockets = [stopped]
        self._selector.register(stopped, selectors.EVENT_READ)
        self._thread = threading.Thread(target=self._run, name="internet", daemon=True)

    def add_tcp(self, address: str, port: int, serve: Callable[[socket.socket], None]) -> None:
        listener = socket.create_server((address, port), family=_family(address))

        def converse(connection: socket.socket) -> None:
            # Tests cut connections, and refuse certificates, on purpose.
            with connection, suppress(OSError):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                serve(connection)

        def accept() -> None:
            threading.Thread(target=converse, args=[listener.accept()[0]], daemon=True).start()

        self._add(listener, accept)

    def add_udp(self, address: str, port: int, answer: Callable[[bytes], bytes]) -> None:
        receiver = socket.socket(_family(address), socket.SOCK_DGRAM)
        receiver.bind((address, port))

        def reply() -> None:
            datagram, sender = receiver.recvfrom(PIECE_BYTES)
            receiver.sendto(answer(datagram), sender)

        self._add(receiver, reply)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._stop.close()
        if self._thread.is_alive():
            self._thread.join()
        self._selector.close()
        for each in self._sockets:
            each.close()

    def _add(self, listener: socket.socket, when_ready: Callable[[], None]) -> None:
        self._sockets.append(listener)
        self._selector.register(listener, selectors.EVENT_READ, when_ready)

    def _run(self) -> None:
        while True:
            for key, _ in self._selector.select():
                if key.data is None:
                    return
                with suppress(OSError):
                    key.data()


def _family(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET
