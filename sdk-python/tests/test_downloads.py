import httpx
import pytest

from fakes import KEY, URL, created, problem
from ramet import FileNotFound, InvalidRequest


class Body(httpx.SyncByteStream, httpx.AsyncByteStream):
    """Gives its pieces one at a time, and raises any that is an exception."""

    def __init__(self, *pieces):
        self.unread = list(pieces)
        self.closed = False

    def __iter__(self):
        while self.unread:
            piece = self.unread.pop(0)
            if isinstance(piece, Exception):
                raise piece
            yield piece

    async def __aiter__(self):
        for piece in self:
            yield piece

    def close(self):
        self.closed = True

    async def aclose(self):
        self.close()


@pytest.fixture
def serving(connect, clock):
    """Makes a sandbox whose downloads get these bodies in turn."""

    def serving(*bodies, status=200):
        answers = iter([created(), *(httpx.Response(status, stream=body) for body in bodies)])
        transport = httpx.MockTransport(lambda _: next(answers))
        return connect(URL, api_key=KEY, transport=transport).sandbox()

    return serving


def test_file_of_exactly_max_bytes_is_read(serving):
    assert serving(Body(b"ab", b"cd")).read_file("a", max_bytes=4) == b"abcd"


def test_larger_file_is_refused_without_reading_on(serving):
    body = Body(b"ab", b"cd", b"ef")
    with pytest.raises(InvalidRequest, match="larger than max_bytes, which is 3"):
        serving(body).read_file("a", max_bytes=3)
    assert (body.unread, body.closed) == ([b"ef"], True)


def test_download_cut_midway_starts_afresh(serving):
    sandbox = serving(Body(b"ab", httpx.ReadError("")), Body(b"ab", b"cd"))
    assert sandbox.read_file("a", max_bytes=4) == b"abcd"


def test_problem_does_not_count_as_the_file(serving):
    sandbox = serving(Body(problem("file_not_found", 404).content), status=404)
    with pytest.raises(FileNotFound):
        sandbox.read_file("a", max_bytes=0)
