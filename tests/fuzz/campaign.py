"""Runs the fuzz targets, keeping for each its corpus, its findings and a ledger of the effort."""

import argparse
import fcntl
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from fuzz import seeds
from support.runner import LEAK_OPTIONS, ROOT

PROGRAM = ROOT / "build/fuzz/fuzz"
TARGETS = re.findall(r"(?m)^TARGET\((\w+)", (ROOT / "tests/fuzz/targets.def").read_text())
LONGEST_INPUT = {"xls": 16384, "xlsx": 8192, "kettle": 8192, "cron": 64, "mask": 256,
                 "phrase": 256, "expression": 512}
ISOLATED = ["unshare", "--map-root-user", "--net"]


def prepare(folder, target, inputs):
    """Lays a target's folder out. The program may write only in the first three."""
    for name in ("scratch", "corpus", "findings", "seeds"):
        if name in ("scratch", "seeds"):
            shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).mkdir(parents=True, exist_ok=True)
    for content in inputs:
        (folder / "seeds" / hashlib.sha1(content).hexdigest()).write_bytes(content)
    (folder / "seeds/dictionary").write_text(seeds.dictionary(target))


def start(folder, target, flags, log, prefix=(), program=PROGRAM):
    """Starts libFuzzer with nothing of our environment, in which an input could find secrets."""
    environment = {
        "FUZZ_TARGET": target, "PATH": "/usr/bin", "TMPDIR": ".", "HOME": ".", "TZ": "UTC",
        "ASAN_OPTIONS": "handle_abort=1:intercept_tls_get_addr=0:quarantine_size_mb=32"
                        ":malloc_context_size=12",
        "LSAN_OPTIONS": LEAK_OPTIONS, "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    command = [*prefix, program, "-close_fd_mask=3", "-print_final_stats=1", "-print_funcs=0",
               "-timeout=900", "-rss_limit_mb=3072", "-malloc_limit_mb=1024", "-reload=0",
               "-report_slow_units=900", f"-max_len={LONGEST_INPUT.get(target, 4096)}",
               "-dict=../seeds/dictionary", "-artifact_prefix=../findings/", *flags]
    return subprocess.Popen(command, cwd=folder / "scratch", env=environment,
                            stdin=subprocess.DEVNULL, stdout=log, stderr=log)


class Campaign:
    def __init__(self, options):
        self.options = options
        self.ledger = options.folder / "ledger.jsonl"
        self.lock = threading.Lock()
        self.running = {}
        self.stopping = False
        self.turns = Counter()
        self.findings = []

    def totals(self):
        totals = {target: Counter() for target in TARGETS}
        for line in self.ledger.read_text().splitlines() if self.ledger.exists() else []:
            entry = json.loads(line)
            totals.get(entry.pop("target"), Counter()).update(entry)
        return totals

    def print_ledger(self):
        print("| target | minutes | CPU minutes | inputs | stops |\n|---|--:|--:|--:|--:|")
        totals = self.totals()
        for name, total in [*totals.items(), ("all", sum(totals.values(), Counter()))]:
            print(f"| {name} | {total['wall'] / 60:.1f} | {total['cpu'] / 60:.1f} "
                  f"| {total['inputs']:,} | {total['stops']} |")

    def take_target(self):
        """The one that has had the least processor time, of those that still have a turn."""
        with self.lock:
            totals = self.totals()
            free = [target for target in self.options.targets or TARGETS
                    if target not in self.running and self.turns[target] < self.options.rounds]
            if self.stopping or not free:
                return None
            target = min(free, key=lambda name: totals[name]["cpu"])
            self.turns[target] += 1
            self.running[target] = None
            return target

    def work(self):
        while target := self.take_target():
            inputs = seeds.seeds(target)
            end = time.monotonic() + self.options.seconds
            for _ in range(self.options.findings):
                seconds = round(end - time.monotonic())
                found = not self.stopping and seconds > 0 and self.fuzz(target, inputs, seconds)
                if not found:
                    break
                inputs = [content for content in inputs if content != found.read_bytes()]
            del self.running[target]

    def fuzz(self, target, inputs, seconds):
        """One process, which ends at its first finding. Returns that input's file."""
        folder = self.options.folder / target
        prepare(folder, target, inputs)
        began = time.monotonic()
        with open(folder / "log", "w") as log:
            process = self.running[target] = start(
                folder, target, [f"-max_total_time={seconds}", "../corpus", "../seeds"], log,
                ["nice", "-n", str(self.options.nice), *ISOLATED], self.options.program)
            _, status, usage = os.wait4(process.pid, 0)
        self.running[target], process.returncode = None, status
        report = (folder / "log").read_text(errors="replace")
        counts = re.findall(r"(?m)^(?:#|stat::number_of_executed_units: )(\d+)", report)
        written = re.search(r"Test unit written to \.\./(\S+)", report)
        entry = {"target": target, "wall": round(time.monotonic() - began, 1),
                 "cpu": round(usage.ru_utime + usage.ru_stime, 1),
                 "inputs": int(counts[-1]) if counts else 0, "stops": int(bool(written))}
        with self.lock, open(self.ledger, "a") as ledger:
            print(json.dumps(entry), file=ledger)
        found = folder / written[1] if written else None
        if found:
            Path(f"{found}.log").write_text(report[-20000:])
            (folder / "corpus" / found.name.split("-")[-1]).unlink(missing_ok=True)
        if found or (status and not self.stopping):
            self.findings.append(found)
            print(found or folder / "log", *re.findall("SUMMARY.*", report)[:1], flush=True)
        return found

    def stop(self, *_):
        self.stopping = True
        for process in list(self.running.values()):
            if process:
                os.kill(process.pid, signal.SIGUSR1)  # ends after the present input

    def run(self):
        with open(self.options.folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            signal.signal(signal.SIGTERM, self.stop)
            signal.signal(signal.SIGINT, self.stop)
            workers = [threading.Thread(target=self.work) for _ in range(self.options.jobs)]
            for worker in workers:
                worker.start()
            for worker in workers:
                worker.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("targets", nargs="*", help=f"all, or some of: {' '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=600, help="of each turn")
    parser.add_argument("--rounds", type=int, default=1, help="turns for each target")
    parser.add_argument("--findings", type=int, default=5, help="that end a turn early")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at once")
    parser.add_argument("--nice", type=int, default=10, help="their niceness")
    parser.add_argument("--folder", type=lambda path: Path(path).resolve(),
                        default=ROOT / "build/campaigns", help="where everything is kept")
    parser.add_argument("--program", type=Path, default=PROGRAM, help="the built targets")
    parser.add_argument("--ledger", action="store_true", help="only print the totals so far")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no such target: {' '.join(unknown)}")
    campaign = Campaign(options)
    if not options.ledger:
        options.folder.mkdir(parents=True, exist_ok=True)
        campaign.run()
    campaign.print_ledger()
    return bool(campaign.findings)


if __name__ == "__main__":
    sys.exit(main())
