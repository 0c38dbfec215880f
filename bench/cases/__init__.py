"""The cases: every step, format, driver and front end, and inputs of awkward shapes."""

import re
from collections.abc import Iterable
from dataclasses import replace

from bench.cases import drivers, formats, fronts, jobs, shapes, steps, tables
from bench.measure import BENCH
from bench.model import Failure

FAMILIES = {"step": steps, "table": tables, "job": jobs, "format": formats, "driver": drivers,
            "front": fronts, "shape": shapes}
CASES = [replace(case, name=f"{family}/{case.name}")
         for family, module in FAMILIES.items() for case in module.CASES]

# The steps that have no case, and why.
UNMEASURED = {
    "mail": "its time is the mail server's",
    "http": "its time is the web server's",
    "ssh": "its time is the SSH server's",
    "step_counts": "it gives a row for each step, however many rows pass",
    "wait": "it only waits",
}


def registered_steps() -> list[str]:
    registry = (BENCH.parent / "src/steps/registry.def").read_text()
    return re.findall(r"^STEP\((\w+)\)", registry, re.M)


def require_cases(names: Iterable[str]) -> None:
    """Fails unless each of those steps has either a case or a reason."""
    pipelines = "\n".join(text for case in CASES for text in case.pipelines().values())
    used = set(re.findall(r"^ +- \{?(\w+):", pipelines, re.M))
    for name in names:
        if name in used and name in UNMEASURED:
            raise Failure(f"the step {name} has a case, so take it out of UNMEASURED")
        if name not in used and name not in UNMEASURED:
            raise Failure(f"the step {name} has no case: add one under bench/cases, "
                          "or a reason to UNMEASURED in bench/cases/__init__.py")
