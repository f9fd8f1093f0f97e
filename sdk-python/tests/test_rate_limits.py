from datetime import datetime, timedelta, timezone
from email.utils import format_datetime

import httpx
import pytest

from durable_fakes import EVALUATION, evaluation_answer
from fakes import KEY, URL, forked, operation, problem_json, ran
from ramet import RateLimited, TimedOut, Unavailable


def limited(retry_after):
    body = problem_json("rate_limited", 429, retryable=True)
    return httpx.Response(429, json=body, headers={"Retry-After": str(retry_after)})


def test_retry_after_is_waited_out_under_one_key(sandbox, server, clock):
    server.answer(limited(7), limited(3), forked("child"))
    assert sandbox.fork().sandbox_id == "child"
    assert clock.sleeps == [pytest.approx(7.1, abs=0.1), pytest.approx(3.1, abs=0.1)]
    assert len(set(server.keys)) == 1


def test_gateway_may_give_a_date(sandbox, server, clock):
    date = format_datetime(datetime.now(timezone.utc) + timedelta(seconds=50), usegmt=True)
    server.answer(httpx.Response(429, text="<html>", headers={"Retry-After": date}), ran())
    sandbox.exec("true")
    assert 20 < clock.now < 51


@pytest.mark.parametrize("header", ["", "0", "-5", "nan", "soon", "Mon, 01 Jan 2001 00:00:00 GMT"])
def test_useless_retry_after_gets_the_usual_pause(sandbox, server, clock, header):
    server.answer(limited(header), ran())
    sandbox.exec("true")
    assert 0 < clock.now <= 0.1


def test_wait_that_does_not_fit_is_not_begun(sandbox, server, clock):
    server.otherwise = limited(25)
    with pytest.raises(RateLimited, match=r"60 s\. The cause of rate_limited.*'mine'") as caught:
        sandbox.fork(idempotency_key="mine")
    error = caught.value
    assert (error.retry_after, error.retryable, error.request_id) == (25, True, "req1")
    assert clock.now == pytest.approx(50, abs=1)


def test_slow_refusals_do_not_go_on_for_ever(sandbox, server, clock):
    def slowly(_):
        assert clock.now < 100
        clock.now += 10
        return limited(1)

    server.otherwise = slowly
    with pytest.raises(RateLimited):
        sandbox.info()


def test_zero_turns_waiting_off(connect, server, clock):
    server.answer(limited(1))
    with pytest.raises(RateLimited):
        connect(URL, api_key=KEY, retry_timeout=0, transport=server.transport).templates()
    assert clock.sleeps == []


def test_callers_timeout_cuts_the_wait_short(client, server, clock):
    server.answer(evaluation_answer("running"), limited(50))
    with pytest.raises(TimedOut, match="rate_limited"):
        client.evaluation(EVALUATION).result(timeout=5)
    assert clock.now == pytest.approx(5)


def test_destroy_whose_poll_is_limited_says_that_it_is_recorded(sandbox, server):
    server.answer(operation("running", status=202), limited(100))
    with pytest.raises(Unavailable, match="recorded and will finish"):
        sandbox.destroy()
