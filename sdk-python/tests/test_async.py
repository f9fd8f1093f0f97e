"""What only the asynchronous client has."""

import asyncio

import anyio
import httpx
import pytest

from fakes import ID, KEY, URL, created, ended, forked, no_content, page, started
from ramet import AsyncRamet, InvalidRequest, Ramet


@pytest.fixture
def client(server):
    async def yielding(request):
        # Cancellation strikes only where a task yields, as it does on a real network.
        await anyio.lowlevel.checkpoint()
        return await server.transport.handle_async_request(request)

    return AsyncRamet(URL, api_key=KEY, transport=httpx.MockTransport(yielding))


def deleted(server):
    return [route.split("/")[-1] for route in server.routes if route.startswith("DELETE")]


def test_async_with_needs_no_await(client, server):
    async def main():
        async with client, client.sandbox() as parent, parent.fork() as child:
            async with child.fork(1) as forks:
                assert [fork.sandbox_id for fork in forks] == ["grandchild"]
            assert deleted(server) == ["grandchild"]

    server.answer(created(), forked("child"), forked("grandchild"), *[no_content()] * 3)
    asyncio.run(main())
    assert deleted(server) == ["grandchild", "child", ID]


def test_calls_can_be_tasks_and_be_cancelled(client, server):
    async def main():
        parent = await asyncio.create_task(client.sandbox())
        cancelled = asyncio.create_task(parent.fork())
        cancelled.cancel()
        with pytest.raises(asyncio.CancelledError):
            await cancelled
        return await asyncio.gather(parent.fork(), parent.fork())

    server.answer(created(), forked("one"), forked("two"))
    assert [fork.sandbox_id for fork in asyncio.run(main())] == ["one", "two"]


def test_cancelled_scope_still_destroys(client, server):
    async def main():
        with anyio.CancelScope() as scope:
            async with client.sandbox() as parent, parent.fork(2):
                scope.cancel()
                await anyio.sleep_forever()

    server.answer(created(), forked("one", "two"), *[no_content()] * 3)
    asyncio.run(main())
    assert sorted(deleted(server)) == ["one", ID, "two"]


def test_only_the_async_client_takes_an_async_callback(client, server):
    seen = []

    async def on_output(chunk):
        seen.append(chunk.text)

    async def main():
        await (await client.sandbox()).exec("true", on_output=on_output)

    server.answer(*[created(), started(), page(("stdout", 0, b"a"), exit=ended())] * 2)
    asyncio.run(main())
    assert seen == ["a"]
    with pytest.raises(InvalidRequest, match="AsyncRamet"):
        Ramet(URL, transport=server.transport).sandbox().exec("true", on_output=on_output)
