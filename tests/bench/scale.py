"""Every question at a usual size and at ten times that. Time and memory should grow by no more than ten."""

import random
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from common import QBNC, ROOT, Setting, heading, row

Job = list[str]

CHAIN = """node x[1]: bool ~ 0.3
for i in 2..n {{ node x[i]: bool ~ table(x[{parent}]) {{ true -> 0.8; false -> 0.1 }} }}
for i in 1..n {{ if i % 4 == 0 {{ observe x[i] == (i % 3 == 0) }} }}
param n = {size}
"""
WIDE = """param n = {size}
node a: 1..n ~ uniform
node b: 1..n = (7 * a) % n + 1
node c: bool ~ b / (n + 1)
node d: 1..n ~ table(c) {{ true -> uniform; false -> normalise(1..n) }}
observe c
"""
QUESTIONS = ("marginals", "mpe", "samples", "count", "possible", "solutions --limit=3", "conflict")


def measure(job: Job, scratch: Path) -> tuple[float, float]:
    """Processor seconds and megabytes."""
    report = scratch / "time"
    timer = ["/usr/bin/time", "-f", "%U %S %M", "-o", str(report), "timeout", "60"]
    subprocess.run([*timer, QBNC, *job, "--threads=1"], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    user, system, kilobytes = map(float, report.read_text().split())
    return user + system, kilobytes / 1000


def model_jobs(text: str, scratch: Path) -> Iterator[tuple[str, Job]]:
    model = scratch / "model.qbn"
    model.write_text(text)
    run = ["run", str(model), "--format=json"]
    for question in QUESTIONS:
        yield question.split()[0], [*run, "--query", *question.split()]
    yield "weighted", [*run, "--method=weighted", "--query=samples", "--samples=16", "--cycles=64"]
    yield "check", ["check", str(model)]


def row_jobs(rows: int, scratch: Path) -> Iterator[tuple[str, Job]]:
    choice = random.Random(0)
    header, *loaves = (ROOT / "examples/bakery.csv").read_text().splitlines(keepends=True)
    cases, days, learnt = scratch / "cases.csv", scratch / "days.csv", str(scratch / "learnt.qbn")
    cases.write_text(header + "".join(loaves) * (rows // len(loaves)))
    days.write_text("umbrella\n" + "".join(choice.choices(["true\n", "false\n"], k=rows)))
    yield "fit", ["fit", str(ROOT / "examples/bakery.qbn"), "--data", str(cases), "-o", learnt]
    for question in ("marginals", "mpe", "count"):
        yield question, ["run", learnt, "--data", str(cases), "--query", question, "--format=csv"]
    for question in ("filter", "smooth", "viterbi"):
        yield (
            question,
            ["run", str(ROOT / "examples/umbrella.dbn"), f"--data={days}", f"--query={question}", "--format=csv"],
        )


def scale(setting: Setting) -> None:
    scratch = setting.scratch
    cases: list[tuple[str, int, Callable[[int], Iterator[tuple[str, Job]]]]] = [
        ("nodes in a chain", 100_000, lambda n: model_jobs(CHAIN.format(size=n, parent="i - 1"), scratch)),
        ("nodes in a star", 100_000, lambda n: model_jobs(CHAIN.format(size=n, parent=1), scratch)),
        ("states", 10_000, lambda n: model_jobs(WIDE.format(size=n), scratch)),
        ("rows", 10_000_000, lambda n: row_jobs(n, scratch)),
    ]
    heading("Ten times the size", "size", "job", "seconds", "at a tenth", "MB", "at a tenth")
    for unit, size, jobs in cases:
        small = {name: measure(job, scratch) for name, job in jobs(size // 10)}
        for name, job in jobs(size):
            seconds, megabytes = measure(job, scratch)
            row(f"{size:,} {unit}", name, seconds, small[name][0], megabytes, small[name][1])
