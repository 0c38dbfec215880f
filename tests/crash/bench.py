"""Runs a scenario under the shim, and judges what is left."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass

from support.runner import RELEASE_BINARY

STOPPED = "this run did nothing else"


@dataclass
class State:
    tables: dict  # but for ours, and empty ones, which MySQL cannot take back after a kill
    files: dict
    litter: set  # our own tables, and hidden or temporary files

    def same(self, other):
        return (self.tables, self.files) == (other.tables, other.files)


class Bench:
    """The sanitized build cannot take a shim, so this always runs the plain one."""

    def __init__(self, samovar, scratch, shim, scenario, target):
        self.samovar, self.scenario, self.target, self.shim = samovar, scenario, target, shim
        self.folder, self.saved, self.log = samovar.folder, scratch / "saved", scratch / "calls"
        self.temporary = scratch / "tmp"
        self.temporary.mkdir()
        (self.folder / "db").mkdir()
        samovar.binary = RELEASE_BINARY
        samovar.env.update(scenario.env, URL=target.url, SAMOVAR_THREADS="1")
        self.argv = [str(RELEASE_BINARY)] + [
            target.url if word == "$URL" else word for word in scenario.command]
        samovar.write("job.yml", f"steps:\n{scenario.pipeline}")
        self.supply(scenario.before, scenario.source[:1])
        if scenario.before or scenario.source:
            self.run(status=0)
        self.supply(scenario.after, scenario.source[1:])
        shutil.copytree(self.folder, self.saved)
        target.save()
        self.old, self.old_tables = self.state(), target.tables()
        self.run(status=0)
        self.new = self.state()
        self.run(status=0)
        self.twice = self.state()
        self.check_sizes()
        self.restore()

    def supply(self, files, scripts):
        for name, content in files.items():
            self.samovar.write(name, content)
        for script in scripts:
            with closing(sqlite3.connect(self.folder / "source.sqlite")) as source:
                source.executescript(script)

    def check_sizes(self):
        sizes = {name: len(rows) for name, rows in self.new.tables.items()}
        sizes.update({name: text.count(b"\n") for name, text in self.new.files.items()})
        assert {name: sizes.get(name) for name in self.scenario.rows} == self.scenario.rows, sizes
        assert not self.new.same(self.old)
        assert all(name.startswith("samovar_") for name in self.new.litter), self.new.litter

    def environment(self, fault, at):
        return {"LD_PRELOAD": str(self.shim), "FAULT": fault, "FAULT_AT": str(at),
                "FAULT_LOG": str(self.log), "TMPDIR": str(self.temporary)}

    def run(self, fault="none", at=0, status=None):
        return self.samovar.execute(self.argv, status, env=self.environment(fault, at))

    def start(self, fault="none", at=0):
        return subprocess.Popen(self.argv, cwd=self.folder, stderr=subprocess.PIPE, text=True,
                                stdout=subprocess.DEVNULL,
                                env={**self.samovar.env, **self.environment(fault, at)})

    def start_and_pause(self, at):
        process = self.start("pause", at)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        return process

    def calls(self, fault):
        """Those that an undisturbed run makes, and that this fault can befall."""
        self.run(fault, status=0)
        self.restore()
        return self.log.read_text().splitlines()

    def state(self):
        state = State({}, {}, {str(path) for path in self.temporary.rglob("*")})
        for name, rows in self.target.tables().items():
            if name.lower().startswith("samovar_"):
                state.litter.add(name.lower())
            elif rows:
                state.tables[name] = rows
        for path in self.folder.rglob("*"):
            name = str(path.relative_to(self.folder))
            if ".samovar" in name or name.endswith((".wal", "-journal")):
                state.litter.add(name)
            elif path.is_file() and name.startswith(("out/", "state/")):
                state.files[name] = path.read_bytes()
        return state

    def restore(self):
        for path in self.folder.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.copytree(self.saved, self.folder, dirs_exist_ok=True)
        self.target.tables()  # which waits for the server
        self.target.restore()

    def check_moment(self, state, status):
        """The target as the fault left it."""
        if status == 0:
            assert state.same(self.new), "the run said that it succeeded"
        if not (self.scenario.loose_on_mysql and self.target.kind == "mysql"):
            assert state.tables in (self.old.tables, self.new.tables), state.tables
        for name in {*state.files, *self.new.files}:
            old, new, now = (each.files.get(name) for each in (self.old, self.new, state))
            is_cut_append = old and now and now.startswith(old) and new.startswith(now)
            assert now in (old, new) or (status == -signal.SIGKILL and is_cut_append), name

    def check_rerun(self, state):
        """Only a run that was complete may be followed by a second one's result."""
        result = self.run()
        if "may or may not" in result.stderr and not self.state().same(self.new):
            result = self.run()
        assert result.status == 0 or STOPPED in result.stderr.lower(), result.stderr
        after = self.state()
        assert after.same(self.new) or (state.same(self.new) and after.same(self.twice)), after
        if after.litter - self.new.litter and result.status:
            self.run(status=0)
            after = self.state()
        assert not after.litter - self.new.litter, after.litter

    def inject(self, fault, at):
        """Whether the fault happened: threads can make a run's calls fewer."""
        result = self.run(fault, at)
        log = self.log.read_text().splitlines()
        try:
            assert result.status in ((-signal.SIGKILL, 0) if fault == "kill" else (0, 1, 2))
            assert result.status <= 0 or result.stderr
            state = self.state()
            self.check_moment(state, result.status)
            # From the very state that the scenario starts in, a rerun would show nothing new.
            if not self.is_untouched(state):
                self.check_rerun(state)
                self.restore()
        except AssertionError as error:
            raise AssertionError(f"{fault} at call {at}, {log[at - 1:at]}: status {result.status}, "
                                 f"{result.stderr}{error}") from error
        return "!" in log

    def is_untouched(self, state):
        def contents(folder):
            return {path.relative_to(folder): path.is_file() and path.read_bytes()
                    for path in folder.rglob("*")}

        return (state == self.old and contents(self.folder) == contents(self.saved)
                and self.target.tables() == self.old_tables)
