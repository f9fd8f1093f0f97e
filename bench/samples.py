"""Inspect AI evals whose samples fork from one set-up, against one set-up for each sample.

docs/harnesses.md explains the method.
"""

import argparse
import os
import sys
import tempfile
import time
from dataclasses import asdict, dataclass

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import exact
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import SandboxEnvironmentSpec, sandbox

from comparison import conclude
from ramet.inspect_ai import RametConfig
from servers import Server, running_server

SAMPLES, SET_UP_SECONDS, TARGET = 16, 20, 5


@dataclass(frozen=True)
class Cost:
    seconds: float
    sandbox_seconds: float


@solver
def read_what_was_set_up() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        result = await sandbox().exec(["cat", "ready"])
        state.output = ModelOutput.from_content("none", result.stdout)
        return state

    return solve


def run_eval(server: Server, *, forked: bool, at_once: int, samples: int, pause: int) -> Cost:
    # It only waits, as for a download, so that set-ups side by side do not slow each other.
    set_up = f"sleep {pause} && echo ready >ready"
    config = RametConfig(template="base", setup=set_up if forked else None)
    task = inspect_ai.Task(
        [Sample("look", target="ready", setup=None if forked else set_up) for _ in range(samples)],
        solver=read_what_was_set_up(),
        scorer=exact(),
        sandbox=SandboxEnvironmentSpec("ramet", config),
    )
    server.settle()
    used, start = server.client.usage().total.vcpu_seconds, time.perf_counter()
    with tempfile.TemporaryDirectory() as logs:
        (log,) = inspect_ai.eval(
            task, model="none", max_samples=at_once, log_dir=logs, display="none"
        )
        seconds = time.perf_counter() - start
    if log.results is None or log.results.scores[0].metrics["mean"].value != 1:
        raise RuntimeError(f"A sample did not see its set-up: {log.error or log.results}")
    return Cost(seconds, server.client.usage().total.vcpu_seconds - used)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--concurrency",
        type=int,
        nargs="+",
        choices=range(1, SAMPLES + 1),
        default=[1, 2, SAMPLES],
        metavar="N",
        help=f"samples at once (default 1 2 {SAMPLES}); the target is for 1",
    )
    levels: list[int] = parser.parse_args().concurrency
    figures: dict[str, object] = {"warm_up_rounds": 1}
    verdicts = {}
    with running_server() as server, tempfile.TemporaryDirectory() as home:
        os.environ.update(RAMET_URL=server.stack.url, RAMET_API_KEY=server.stack.api_key)
        os.environ.update(XDG_DATA_HOME=home, XDG_CACHE_HOME=home)
        server.client.sandbox().destroy()
        run_eval(server, forked=True, at_once=2, samples=4, pause=0)
        for at_once in levels:
            forked, separate = (
                run_eval(server, forked=it, at_once=at_once, samples=SAMPLES, pause=SET_UP_SECONDS)
                for it in (True, False)
            )
            ratio = separate.seconds / forked.seconds
            print(
                f"{at_once:2} at once: forked {forked.seconds:.1f} s, separate "
                f"{separate.seconds:.1f} s, {ratio:.1f}x; sandbox-seconds "
                f"{forked.sandbox_seconds:.0f} and {separate.sandbox_seconds:.0f}",
                flush=True,
            )
            figures[f"at_once_{at_once}"] = {"forked": asdict(forked), "separate": asdict(separate)}
            if at_once == 1:
                text = f"one at a time, forks are {ratio:.1f}x faster (target: at least {TARGET})"
                verdicts[text] = ratio >= TARGET
    return conclude("samples", verdicts, figures)


if __name__ == "__main__":
    sys.exit(main())
