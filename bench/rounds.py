"""Several ways to do one thing, which take turns within one run."""

import argparse
import statistics
from collections.abc import Callable, Mapping, Sequence

from comparison import WARM_UP_ROUNDS

Samples = dict[str, list[float]]


def rounds_option(description: str | None, default: int) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=default, help=f"measured (default {default})")
    rounds: int = parser.parse_args().rounds
    if rounds < 2:
        parser.error("--rounds must be at least 2")
    return rounds


def order(names: Sequence[str], number: int) -> list[str]:
    """A Williams square: each way comes as often in each place, and after each other way."""
    count = len(names)
    offsets = [(place + 1) // 2 * (1 if place % 2 else -1) for place in range(count)]
    row = [names[(number + offset) % count] for offset in offsets]
    return row[::-1] if number // count % 2 else row


def take_turns(
    ways: Mapping[str, Callable[[], float]],
    rounds: int,
    before: Callable[[int], object] = lambda _: None,
    warm_up_rounds: int = WARM_UP_ROUNDS,
) -> Samples:
    """The seconds of each way in each measured round."""
    seconds: Samples = {name: [] for name in ways}
    for number in range(warm_up_rounds + rounds):
        before(number)
        for name in order(list(ways), number):
            seconds[name].append(ways[name]())
        times = "  ".join(f"{name} {seconds[name][-1] * 1000:.0f}" for name in ways)
        print(f"  {times} ms{'  (warm-up)' * (number < warm_up_rounds)}", flush=True)
    return {name: samples[warm_up_rounds:] for name, samples in seconds.items()}


def medians(seconds: Mapping[str, Sequence[float]]) -> dict[str, float]:
    """Prints each way's p50 and p95, and returns the former."""
    width = max(map(len, seconds)) + 2
    print(f"\n{'':{width}}{'p50':>11}{'p95':>11}")
    found = {}
    for name, samples in seconds.items():
        cuts = statistics.quantiles(samples, n=20, method="inclusive")
        found[name] = cuts[9]
        print(f"{name:{width}}{cuts[9] * 1000:8.1f} ms{cuts[18] * 1000:8.1f} ms")
    print(flush=True)
    return found
