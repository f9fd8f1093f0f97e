"""Carries one request to the supervisor, which it starts if need be, and prints the answer."""

# Every call pays for these imports, and `socket` costs several times what `_socket` does.
import _socket
import errno
import os
import sys


def start_supervisor(address: str, source: bytes) -> None:
    import subprocess

    listener = _socket.socket(_socket.AF_UNIX)
    try:
        # Of several first calls, the one that gets the address starts it.
        listener.bind(address)
        listener.listen(1024)
        supervisor = subprocess.Popen(
            [sys.executable, "-IS", "-", "ramet-supervisor", str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
        assert supervisor.stdin
        with supervisor.stdin as script:
            script.write(source)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
    finally:
        listener.close()


def main() -> None:
    address = f"\0{sys.argv[1]}"
    source, _, request = sys.stdin.buffer.read().partition(b"\0")
    link = _socket.socket(_socket.AF_UNIX)
    while link.connect_ex(address) != 0:
        start_supervisor(address, source)
    # The credentials are a pid, a uid and a gid. Anyone can take an abstract address.
    peer = link.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    if int.from_bytes(peer[4:8], sys.byteorder) != os.geteuid():
        sys.exit("Another user's program has the interpreter's address.")
    link.sendall(b"\0".join([os.fsencode(sys.executable), os.getcwdb(), request]))  # noqa: PTH109
    link.shutdown(_socket.SHUT_WR)
    while piece := link.recv(1 << 16):
        sys.stdout.buffer.write(piece)


if __name__ == "__main__":
    main()
