import httpx
import pytest

from fakes import (
    ID,
    KEY,
    URL,
    created,
    ended,
    forked,
    no_content,
    operation,
    page,
    problem,
    ran,
    started,
)
from ramet import Unavailable

REFUSED = httpx.ConnectError("Connection refused")
CUT = httpx.RemoteProtocolError("Server disconnected")
UNAVAILABLE = problem("unavailable", 503, retryable=True)
GATEWAYS = [httpx.Response(status, text="<html>") for status in (502, 503, 504)]
SETBACKS = [CUT, REFUSED, httpx.ReadTimeout(""), httpx.WriteError(""), UNAVAILABLE, *GATEWAYS]


@pytest.fixture
def after(clock):
    """Makes an answer that the server gives only after holding the request."""

    def after(seconds, answer):
        def hold(_):
            clock.now += seconds
            return answer

        return hold

    return after


@pytest.mark.parametrize(
    ("mutate", "success"),
    [
        (lambda client, _: client.sandbox(), created()),
        (lambda _, sandbox: sandbox.fork(), forked("child")),
        (lambda _, sandbox: sandbox.destroy(), no_content()),
        (lambda _, sandbox: sandbox.exec("true"), ran()),
        (lambda _, sandbox: sandbox.write_file("a", "b"), no_content()),
    ],
)
def test_mutation_is_repeated_whole_under_one_key(client, sandbox, server, mutate, success):
    server.answer(*SETBACKS, success, success)
    mutate(client, sandbox)
    assert len({(request.url, request.content) for request in server.requests}) == 1
    mutate(client, sandbox)
    *repeats, next_call = server.keys
    assert len(set(repeats)) == 1
    assert next_call not in (None, repeats[0])


def test_followed_command_is_started_under_one_key(sandbox, server):
    server.answer(CUT, started(), page(next_offset=0, exit=ended()))
    sandbox.exec("true", on_output=print, idempotency_key="once")
    assert server.keys == ["once", "once", None]


def test_server_that_was_never_reached_fails_at_once(client, server, clock):
    server.answer(REFUSED)
    with pytest.raises(Unavailable, match=r"http://127\.0\.0\.1:1.*refused.*ramet-server up"):
        client.sandbox()
    assert clock.sleeps == []


def test_first_call_rides_out_a_restart_that_cuts_it(client, server):
    server.answer(CUT, *[REFUSED] * 20, created())
    assert client.sandbox().sandbox_id == ID


def test_polling_rides_out_a_restart(client, server):
    server.answer(operation("running", status=202), *SETBACKS, operation("succeeded", ID))
    assert client.sandbox().sandbox_id == ID


def test_gives_up_after_the_stated_time_and_tells_the_key(sandbox, server, clock):
    server.otherwise = UNAVAILABLE
    with pytest.raises(Unavailable, match=r"for 60 s\. The cause of unavailable") as caught:
        sandbox.fork()
    assert repr(server.keys[0]) in str(caught.value)
    assert (caught.value.retryable, caught.value.request_id) == (True, "req1")
    assert clock.now == pytest.approx(60)
    assert clock.sleeps[0] <= 0.1
    assert 1 <= max(clock.sleeps) <= 2


def test_giving_up_on_a_poll_tells_the_key_of_its_mutation(sandbox, server):
    server.answer(operation("running", status=202))
    server.otherwise = REFUSED
    with pytest.raises(Unavailable, match="idempotency_key='mine'"):
        sandbox.fork(idempotency_key="mine")


def test_zero_turns_retries_off(connect, server):
    server.answer(UNAVAILABLE)
    with pytest.raises(Unavailable):
        connect(URL, api_key=KEY, retry_timeout=0, transport=server.transport).sandbox()


@pytest.mark.parametrize("setback", [CUT, UNAVAILABLE, GATEWAYS[0]])
def test_time_counts_from_the_latest_break(sandbox, server, after, setback):
    restart = [after(1000, setback), *[REFUSED] * 20]
    server.answer(*restart * 3, ran(b"done"))
    assert sandbox.exec("make").stdout == "done"


def test_command_outlasts_a_gateway_with_an_idle_limit(sandbox, server, after):
    server.answer(*[after(60, GATEWAYS[2])] * 10, ran(b"done"))
    assert sandbox.exec("make").stdout == "done"


@pytest.mark.parametrize(
    ("held", "setback"),
    [
        (0.1, CUT),
        (30, UNAVAILABLE),
        (30, GATEWAYS[2]),
        (120, httpx.ReadTimeout("")),
        (5, httpx.ConnectTimeout("")),
    ],
)
def test_server_that_keeps_failing_is_one_break(sandbox, server, clock, after, held, setback):
    server.otherwise = after(held, setback)
    with pytest.raises(Unavailable):
        sandbox.info()
    assert 60 <= clock.now <= 60 + 2 * held + 1


def test_download_that_keeps_being_cut_is_one_break(sandbox, server, clock, after):
    server.answer(*[after(25, CUT)] * 4)
    with pytest.raises(Unavailable, match="for 60 s"):
        sandbox.read_file("big")
    assert clock.now == pytest.approx(100, abs=1)


def test_destroy_stops_waiting_for_a_host_that_is_down(sandbox, server, clock):
    def hold(request):
        clock.now += float(request.url.params["wait"])
        return operation("running")

    server.answer(operation("running", status=202))
    server.otherwise = hold
    with pytest.raises(Unavailable, match="recorded and will finish"):
        sandbox.destroy()
    assert clock.now == pytest.approx(60, abs=1)


def test_destroy_that_cannot_be_polled_says_that_it_is_recorded(sandbox, server):
    server.answer(operation("running", status=202))
    server.otherwise = UNAVAILABLE
    with pytest.raises(Unavailable, match="recorded and will finish"):
        sandbox.destroy()


def test_fork_is_awaited_beyond_the_retry_timeout(sandbox, server, after):
    running = [after(30, operation("running"))] * 10
    server.answer(operation("running", status=202), *running, operation("succeeded", "child"))
    assert sandbox.fork().sandbox_id == "child"
