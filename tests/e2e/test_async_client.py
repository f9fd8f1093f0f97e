"""AsyncRamet against the real server."""

import asyncio

import pytest

from ramet import Candidate, SandboxNotFound


def test_whole_life_of_a_sandbox(stack, host):
    async def mark(fork, number):
        chunks = []
        await fork.exec(f"echo {number} >>file; cat file", on_output=chunks.append, check=True)
        assert b"".join(chunk.data for chunk in chunks) == await fork.read_file("file")
        return (await fork.exec("cat file")).stdout

    async def main():
        async with stack.async_client() as client, client.sandbox(name="async") as parent:
            await parent.write_file("file", "parent ")
            async with parent.fork(3) as forks:
                marks = await asyncio.gather(*map(mark, forks, range(3)))
                assert marks == ["parent 0\n", "parent 1\n", "parent 2\n"]
                assert len(await client.list(parent_id=parent.sandbox_id)) == 3
            single = await (await client.get("async")).fork()
            assert (await single.info()).parent_id == parent.sandbox_id
            await single.destroy()
            with pytest.raises(SandboxNotFound):
                await single.exec("true")

    asyncio.run(main())
    assert host.vm_ids() == set()


def test_durable_work(stack):
    async def main():
        async with stack.async_client() as client:
            run = await client.start_run()
            await run.step("write", "cat large >file", {"large": "x" * 100_000}, check=True)
            candidates = [Candidate("only", command="cat file")]
            evaluation = await client.best_of(await run.finish(), candidates, "true", keep="none")
            events = [event.type async for event in evaluation.events()]
            assert events == ["started", "candidate_started", "candidate_finished", "finished"]
            result = await evaluation.result()
            async with client.restore(result.snapshot_id) as restored:
                assert result.winner.stdout.encode() == await restored.read_file("file")
            assert (len(result.winner.stdout), await client.list()) == (100_000, [])

    asyncio.run(main())
