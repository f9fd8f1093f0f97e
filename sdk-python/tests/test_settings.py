import pytest

from fakes import ok, problem
from ramet import InvalidRequest, Unauthorized

FILE_URL = "http://127.0.0.1:11"
OTHER_URL = "http://127.0.0.1:22"
FILE = f"RAMET_URL={FILE_URL}\nRAMET_API_KEY=filekey\n"


@pytest.fixture
def file(home):
    path = home / "client.env"
    path.write_text(FILE)
    return path


@pytest.fixture
def used(connect, server):
    """The URL and the key with which a client so made calls."""

    def used(**settings):
        server.answer(ok(templates=[]))
        connect(transport=server.transport, **settings).templates()
        request = server.requests[-1]
        key = request.headers.get("Authorization")
        return str(request.url).removesuffix("/v1/templates"), key and key.removeprefix("Bearer ")

    return used


def test_default(used):
    assert used() == ("http://127.0.0.1:7263", None)


def test_argument_then_environment_then_file(used, file, monkeypatch):
    assert used() == (FILE_URL, "filekey")
    monkeypatch.setenv("RAMET_API_KEY", "envkey\n")
    assert used() == (FILE_URL, "envkey")
    monkeypatch.setenv("RAMET_URL", OTHER_URL)
    assert used() == (OTHER_URL, "envkey")
    assert used(api_key="argkey") == (OTHER_URL, "argkey")
    assert used(url="https://localhost/ramet/") == ("https://localhost/ramet", "envkey")


def test_empty_variables_are_unset(used, file, monkeypatch):
    monkeypatch.setenv("RAMET_URL", "")
    monkeypatch.setenv("RAMET_API_KEY", "")
    assert used() == (FILE_URL, "filekey")


def test_empty_key_argument_does_not_fall_back(used, file):
    assert used(api_key="") == (FILE_URL, None)


def test_home_defaults_to_dot_ramet(used, home, monkeypatch):
    (home / ".ramet").mkdir()
    (home / ".ramet" / "client.env").write_text(FILE)
    monkeypatch.delenv("RAMET_HOME")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    assert used() == (FILE_URL, "filekey")


def test_file_key_goes_only_to_the_file_url(used, file, monkeypatch):
    assert used(url="HTTP://127.0.0.1:11/") == (FILE_URL, "filekey")
    for url in (OTHER_URL, f"{FILE_URL}1", f"{FILE_URL}/other", "https://127.0.0.1:11"):
        assert used(url=url) == (url, None)
    monkeypatch.setenv("RAMET_URL", OTHER_URL)
    assert used() == (OTHER_URL, None)


def test_missing_key_says_where_to_get_one(connect, server, file):
    server.answer(problem("unauthorized", 401))
    with pytest.raises(Unauthorized, match=r"no API key for .*:22.*RAMET_API_KEY"):
        connect(OTHER_URL, transport=server.transport).list()


@pytest.mark.parametrize(
    "text",
    [
        FILE.replace("\n", "\r\n"),
        f"\ufeff{FILE}",
        FILE.rstrip(),
        f"# a comment\n\n  RAMET_URL = {FILE_URL}/  # here\nOTHER=1\nRAMET_API_KEY=filekey  \n",
        f"export RAMET_URL='{FILE_URL}'\r\nexport RAMET_API_KEY=\"filekey\"\r\n",
    ],
)
def test_file_as_people_save_it(used, file, text):
    file.write_bytes(text.encode())
    assert used() == (FILE_URL, "filekey")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (FILE.encode("utf-16"), "UTF-8"),
        (b"RAMET_URL=localhost:11", "http or https URL"),
        (FILE.replace("RAMET_URL", "RAMET_ULR").encode(), "no line RAMET_URL="),
    ],
)
def test_broken_file_is_named_and_can_be_overridden(connect, used, file, data, message):
    file.write_bytes(data)
    with pytest.raises(InvalidRequest, match=rf"client\.env.*{message}"):
        connect()
    assert used(url=OTHER_URL, api_key="argkey") == (OTHER_URL, "argkey")


def test_unreadable_file_is_named(connect, home):
    (home / "client.env").mkdir()
    with pytest.raises(InvalidRequest, match=r"Cannot read .*client\.env"):
        connect()


@pytest.mark.parametrize(
    "url",
    [
        *("", "localhost:7263", "ftp://localhost", "http://", "http://localhost:port", 7263),
        *("http://localhost:99999", "http://me:secret@localhost", "http://localhost?key=secret"),
    ],
)
def test_bad_url(connect, url):
    with pytest.raises(InvalidRequest, match=r"^url must be") as caught:
        connect(url)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("key", ["secret\r\nX: y", "Bearer secret", "secret…", b"secret"])
def test_bad_key_is_not_echoed(connect, key):
    with pytest.raises(InvalidRequest, match=r"^api_key") as caught:
        connect(api_key=key)
    assert "secret" not in str(caught.value)
