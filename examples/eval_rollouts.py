"""Roll several episodes out from one state of a live environment.

The environment is a process that has been played halfway. Each fork goes on from that move, with
randomness of its own, and none has to replay the way there.

Run it with `python examples/eval_rollouts.py` once Ramet is up.
"""

import asyncio

from ramet import AsyncProcess, AsyncRamet, AsyncSandbox

# It holds its state in RAM alone, and draws from the kernel, which each fork reseeds.
WALK = """
position=0
while read -r step; do
    position=$((position + step))
    echo "at $position, luck $(od -An -N4 -tu4 /dev/urandom | tr -d ' ')"
done
"""


async def play(environment: AsyncProcess, steps: list[int]) -> str:
    """Returns the observation after the last step."""
    await environment.write_stdin("".join(f"{step}\n" for step in steps))
    await environment.close_stdin()
    return (await environment.wait()).stdout.splitlines()[-1]


async def roll_out(fork: AsyncSandbox, process_id: str, steps: list[int]) -> str:
    return f"{steps}: {await play(await fork.process(process_id), steps)}"


async def main() -> None:
    policies = [[1, 1], [1, 1], [-5], [2, 3, 4]]
    async with AsyncRamet() as client, client.sandbox() as parent:
        environment = await parent.spawn(WALK, stdin="10\n")
        async for chunk in environment.output():
            print("The shared state:", chunk.text, end="")
            break
        async with parent.fork(len(policies)) as forks:
            episodes = (
                roll_out(fork, environment.process_id, steps)
                for fork, steps in zip(forks, policies, strict=True)
            )
            print("\n".join(await asyncio.gather(*episodes)))


asyncio.run(main())
