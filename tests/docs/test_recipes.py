"""Runs the recipes of docs/install.md as they are printed there."""

import fcntl
import re
import sys
from unittest.mock import MagicMock

import pytest

from docs.examples import also, shows
from docs.pages import read

PAGE = "docs/install.md"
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
CRON_SCRIPT = also(PAGE, "#!/bin/sh")
CRONTAB = also(PAGE, "MAILTO")
DAG = also(PAGE, "from datetime")


@pytest.fixture
def shop(samovar):
    samovar.run("init", "shop")
    samovar.write("shop/nightly.yml", GUARDED)
    return samovar.folder / "shop"


@shows(PAGE, "sudo -u samovar")
def test_the_service(example, samovar):
    """As our own user, in scratch folders, and with the unit's command in the place of systemd."""
    unit = dict(re.findall(r"^(\w+)=(.*)", read("packaging/samovar.service"), re.M))
    samovar.env["SAMOVAR_OPTIONS"] = "--port 0"
    (samovar.folder / "run").mkdir()
    example.point("sudo systemctl enable --now samovar", f"""
        (cd {unit["WorkingDirectory"]} && exec {unit["ExecStart"].replace("$$", "$")}) &
        trap 'kill $!; wait $!' EXIT
        until [ -s /run/samovar/link ]; do kill -0 $!; sleep 0.05; done""")
    example.point("sudo -u samovar ", "")
    example.point("sudo ", "")
    example.point("/var/lib/samovar", "state")
    example.point("/run/samovar", f"{samovar.folder}/run")
    assert re.search(r"^http://127.0.0.1:\d+/.*token=", example.shell(), re.M)
    assert (samovar.folder / "state/nightly.yml").exists()


def test_cron(samovar, shop):
    samovar.write("shop/nightly.sh", CRON_SCRIPT())
    samovar.write("shop/secrets.env", f"PGPASSWORD='{SECRET}'\n")
    command = CRONTAB().splitlines()[1].split(" ", 5)[5].replace("/srv/shop", str(shop))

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
    exec(DAG().replace("/srv/shop", str(shop)), {})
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
