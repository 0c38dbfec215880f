"""Breaks a run at its N-th call. With TEST_EVERY_CALL=1 that is every N; otherwise a seeded few,
and every commit. With -rP each test prints how many faults it injected."""

import os
import random

import pytest

from crash.scenarios import SCENARIOS

EVERY_CALL = os.environ.get("TEST_EVERY_CALL") == "1"
FAULTS = {
    "files": ["kill", "fail", "full", "memory"],
    "duckdb": ["kill", "fail", "full", "memory"],
    "sqlite": ["kill", "fail", "full", "memory"],
    "mysql": ["kill", "fail", "lose", "memory"],
    "postgres": ["kill", "fail", "lose", "memory"],
}
MAX_ALLOCATIONS = 40  # tried in a run with a database, which is slow to set back


def choose(calls, kind, fault, name):
    numbers = range(1, len(calls) + 1)
    is_cheap = kind == "files" and name != "parquet"
    if EVERY_CALL and (is_cheap or fault != "memory"):
        return numbers
    count = MAX_ALLOCATIONS if EVERY_CALL else 6 if is_cheap else 2
    sample = random.Random(f"{name} {kind} {fault}").sample(numbers, min(count, len(calls)))
    return sorted({*sample, *[n for n in numbers if calls[n - 1] == "send COMMIT"][-1:]})


@pytest.mark.parametrize("name, kind", [(s.name, kind) for s in SCENARIOS for kind in s.on])
def test_the_target_is_old_or_new_and_a_rerun_is_right(set_up, name, kind):
    bench = set_up(name, kind)
    for fault in FAULTS[kind]:
        numbers = choose(bench.calls(fault), kind, fault, name)
        injected = sum(bench.inject(fault, number) for number in numbers)
        print(f"injected {kind} {fault} {injected}")
        assert injected
