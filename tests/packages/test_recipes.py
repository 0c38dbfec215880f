"""Runs the recipes of docs/install.md as they are printed there."""

import fcntl
import re
import sys
from unittest.mock import MagicMock

import pytest

from support.runner import ROOT

SECRET = "s3cret $(word)"
# Fails unless the password came, as it is, through the environment.
GUARDED = """job:
  - pipeline:
      - values: ["${env.PGPASSWORD}"]
        columns: password
      - write: seen.jsonl
  - run: load.yml
  - run: report.yml
"""


def recipe(start):
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)
    (block,) = [block for block in blocks if block.startswith(start)]
    return block


@pytest.fixture
def shop(samovar):
    samovar.run("init", "shop")
    samovar.write("shop/nightly.yml", GUARDED)
    return samovar.folder / "shop"


def test_cron(samovar, shop):
    samovar.write("shop/nightly.sh", recipe("#!/bin/sh"))
    samovar.write("shop/secrets.env", f"PGPASSWORD='{SECRET}'\n")
    command = recipe("MAILTO").splitlines()[1].split(" ", 5)[5].replace("/srv/shop", str(shop))

    def mailed(status):
        result = samovar.execute(["/bin/sh", "-c", command], status=status)
        return result.stdout + result.stderr

    assert mailed(0) == ""
    assert "Tula,22.50" in samovar.read("shop/sales_by_city.csv")
    assert SECRET in samovar.read("shop/seen.jsonl")
    with open(shop / "nightly.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "still going" in mailed(75)
    samovar.write("shop/data/bad.jsonl", "{broken\n")
    assert "bad.jsonl" in mailed(1)
    samovar.write("shop/nightly.yml", "job: [{rnu: load.yml}]\n")
    assert "rnu" in mailed(2)
    assert not any(SECRET in log.read_text() for log in (shop / "logs").iterdir())


def test_airflow_task(samovar, shop, monkeypatch):
    """Runs the task's command as BashOperator does, with no Airflow."""
    airflow = MagicMock()
    for module in ["airflow.sdk", "airflow.providers.standard.operators.bash"]:
        monkeypatch.setitem(sys.modules, module, airflow)
    exec(recipe("from datetime").replace("/srv/shop", str(shop)), {})
    task = airflow.BashOperator.call_args.kwargs
    rendered = {"{{ dag_run.run_after | ds }}": "2024-03-09", "{{ conn.shop.password }}": SECRET}
    env = {name: rendered[template] for name, template in task["env"].items()}
    command = f"cd '{task['cwd']}' && {task['bash_command']}"

    samovar.write("shop/nightly.yml", GUARDED + '  - test: ${DAY} = \'2024-03-09\'\n')
    done = samovar.shell(command, env=env)
    assert "Tula,22.50" in samovar.read("shop/sales_by_city.csv")
    assert SECRET in samovar.read("shop/seen.jsonl")
    assert SECRET not in done.stdout + done.stderr
    samovar.write("shop/data/bad.jsonl", "{broken\n")
    assert "bad.jsonl" in samovar.shell(command, env=env, status=1).stderr
