"""Transfers have pieces in flight, and lose none to a pause or to a restart of hostd."""

import io
import os
import tarfile

import pytest

from guest import MIB

# Far more than the sockets on the way hold, so that a transfer is still under way when it is upset.
SIZE = 48 * MIB


def content_of(archive):
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        return tar.extractfile(".").read()


@pytest.fixture
def sandbox(client):
    return client.sandbox(auto_resume=True)


@pytest.fixture
def upset(stack, sandbox):
    """Takes the bytes moved so far, and upsets the transfer once at each of two points."""

    def restart_hostd():
        stack.wait_for_restart("hostd", stack.kill("hostd"))

    due = {4 * MIB: sandbox.pause, 20 * MIB: restart_hostd}

    def upset(moved):
        for point in [point for point in due if point <= moved]:
            due.pop(point)()

    yield upset
    assert not due


@pytest.mark.parametrize(("route", "unwrap"), [("files", bytes), ("files/archive", content_of)])
def test_a_download_arrives_whole(rest, sandbox, upset, route, unwrap):
    data, received = os.urandom(SIZE), bytearray()
    sandbox.write_file("/dev/shm/file", data)
    url = f"/v1/sandboxes/{sandbox.sandbox_id}/{route}?path=/dev/shm/file"
    with rest.stream("GET", url) as response:
        for piece in response.iter_bytes():
            received += piece
            upset(len(received))
    is_whole = unwrap(received) == data
    assert is_whole


def test_a_write_arrives_whole(rest, sandbox, upset):
    data = os.urandom(SIZE)

    def pieces():
        for start in range(0, SIZE, MIB):
            upset(start)
            yield data[start : start + MIB]

    url = f"/v1/sandboxes/{sandbox.sandbox_id}/files?path=/dev/shm/file"
    assert rest.put(url, content=pieces()).status_code == 204
    is_whole = sandbox.read_file("/dev/shm/file") == data
    assert is_whole
