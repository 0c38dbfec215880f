"""Runs Samovar's tasks on Spark. `samovar run --spark` starts it, and tells it what to run.

It knows no step and sees no row. A task is bytes for the engine's standard input, and the engine
answers with blobs, each for a partition (src/cluster/task.h).
"""

import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO
from urllib.parse import unquote

from pyspark import SparkContext, SparkFiles

NUMBER, NUMBER_BYTES = "=q", 8
Dealt = tuple[int, bytes]


def pack(blobs: Iterable[bytes]) -> bytes:
    return b"".join(struct.pack(NUMBER, len(blob)) + blob for blob in blobs)


def unpack(packed: bytes) -> list[bytes]:
    blobs, at = [], 0
    while at < len(packed):
        start = at + NUMBER_BYTES
        at = start + struct.unpack_from(NUMBER, packed, at)[0]
        blobs.append(packed[start:at])
    return blobs


def read_number(stream: IO[bytes]) -> int | None:
    data = stream.read(NUMBER_BYTES)
    return struct.unpack(NUMBER, data)[0] if len(data) == NUMBER_BYTES else None


def read_blob(stream: IO[bytes]) -> bytes:
    return stream.read(read_number(stream) or 0)


def run_task(engine: list[str], blobs: Iterable[bytes]) -> Iterator[Dealt]:
    """On an executor. The engine runs under its own loader, with the libraries that came along."""
    loader, program = map(SparkFiles.get, engine)
    libraries = os.path.dirname(program)
    command = [loader, "--library-path", libraries, program, "task"]
    env, pipe = {**os.environ, "MARIADB_PLUGIN_DIR": libraries}, subprocess.PIPE
    with tempfile.TemporaryFile() as errors, \
            subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=errors) as process:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError), process.stdin:  # its exit status then says why
            for blob in blobs:
                process.stdin.writelines([struct.pack(NUMBER, len(blob)), blob])
        while (partition := read_number(process.stdout)) is not None:
            yield partition, read_blob(process.stdout)
        if process.wait():
            errors.seek(0)
            said = errors.read(1000).decode(errors="replace")
            raise RuntimeError(f"a task ended with status {process.returncode}: {said}")


def run_alone(engine: list[str], job: bytes, orders: bytes) -> Iterator[Dealt]:
    return run_task(engine, [job, orders])


def run_shuffled(engine: list[str], work: list[bytes], partition: int,
                 dealt: Iterable[Dealt]) -> Iterator[Dealt]:
    return run_task(engine, chain([work[0], work[1 + partition]], (blob for _, blob in dealt)))


def run_job(context: SparkContext, engine: list[str], request: bytes) -> list[bytes]:
    title, packed_dealing, packed_work = unpack(request)
    dealing, work = unpack(packed_dealing), unpack(packed_work)
    context.setJobDescription(title.decode(errors="replace"))
    job, *tasks = dealing if len(dealing) > 1 else work
    output = context.parallelize(tasks, len(tasks)).flatMap(partial(run_alone, engine, job))
    if len(dealing) > 1:
        output = output.partitionBy(len(work) - 1, int)
        output = output.mapPartitionsWithIndex(partial(run_shuffled, engine, work))
    return [result for _, result in output.collect()]


def explain(failure: Exception) -> str:
    """The line of a Java and Python trace that names the cause."""
    lines = [line.strip(": ") for line in str(failure).splitlines()]
    causes = [line for line in lines if line.startswith("RuntimeError")]
    return (causes or [line for line in lines if "Exception" in line] or [repr(failure)])[0]


def start(files: list[str], folder: str) -> SparkContext:
    """Ships copies, since Spark would follow a library's link and lose the name that it needs."""
    context = SparkContext.getOrCreate()
    shipped = {unquote(os.path.basename(url)) for url in context.listFiles}
    for path in files:
        if os.path.basename(path) not in shipped:
            context.addFile(shutil.copy(path, folder))
    return context


def answer(link: socket.socket, requests: IO[bytes], folder: str) -> None:
    files = list(map(os.fsdecode, unpack(read_blob(requests))))
    engine, context = [os.path.basename(path) for path in files[:2]], None
    while request := read_blob(requests):
        try:
            context = context or start(files, folder)
            reply = [b"", *run_job(context, engine, request)]
        except Exception as failure:
            reply = [explain(failure).encode(errors="replace")]
        link.sendall(pack([pack(reply)]))


def serve(folder: str) -> None:
    """Runs jobs until the program that listens in that folder has no more."""
    place, parts = os.open(folder, os.O_PATH), os.readlink(f"{folder}/parts")
    try:
        with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as requests:
            link.connect(f"/proc/self/fd/{place}/link")  # a socket's path must be short
            answer(link, requests, folder)
    finally:  # in case that program was killed
        os.close(place)
        shutil.rmtree(parts, ignore_errors=True)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    serve(sys.argv[1])
