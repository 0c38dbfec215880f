"""The cases: every step, format, driver and front end, and inputs of awkward shapes."""

from dataclasses import replace

from bench.cases import drivers, formats, fronts, jobs, shapes, steps, tables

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
