"""Every question through every interface, at a usual size and at ten times that. Cost should grow by about ten."""

import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from common import BUILD, HERE, QBNC, ROOT, Setting, heading, row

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
QUESTIONS = ("marginals", "mpe", "samples", "count", "possible", "solutions", "conflict", "weighted", "check")
OPTIONS = {
    "solutions": ["--query=solutions", "--limit=3"],
    "weighted": ["--query=samples", "--method=weighted", "--samples=16", "--cycles=64"],
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Job(NamedTuple):
    name: str
    model: str
    data: str = ""

    def commands(self, scratch: Path) -> list[list[str] | None]:
        """For the command line, C++ and Python."""
        data = [self.data] if self.data else []
        tool = {"check": ["check", self.model], "fit": ["fit", self.model, "-o", str(scratch / "learnt.qbn")]}
        question = ["run", self.model, "--format=csv", *OPTIONS.get(self.name, [f"--query={self.name}"])]
        line = [QBNC, *tool.get(self.name, question), *(f"--data={each}" for each in data), "--threads=1"]
        return [
            None if self.name == "compiled" else line,
            [str(BUILD / "qbn_bench"), "ask", self.model, self.name, *data],
            [sys.executable, str(HERE / "job.py"), self.model, self.name, *data],
        ]


def measure(command: list[str], scratch: Path) -> Cost:
    report = scratch / "time"
    timer = ["/usr/bin/time", "-f", "%U %S %M", "-o", str(report), "timeout", "300"]
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    subprocess.run([*timer, *command], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment)
    user, system, kilobytes = map(float, report.read_text().split())
    return Cost(user + system, kilobytes / 1000)


def cell(small: Cost, large: Cost) -> str:
    return f"{small.seconds:.2f} → {large.seconds:.2f} s, {small.megabytes:,.0f} → {large.megabytes:,.0f} MB"


def saved(text: str, path: Path) -> str:
    path.write_text(text)
    return str(path)


def model_jobs(text: str, scratch: Path, names: tuple[str, ...] = (*QUESTIONS, "compiled")) -> Iterator[Job]:
    model = saved(text, scratch / "model.qbn")
    return (Job(name, model) for name in names)


def written_out(size: int) -> str:
    table = "node x{0}: {{a, b}} ~ table(x{1}) {{\n  a -> [0.2, 0.8]\n  b -> [0.6, 0.4]\n}}\n"
    return "node x0: {a, b} ~ uniform\n" + "".join(table.format(i, i - 1) for i in range(1, size))


def clauses(size: int) -> str:
    """As a converted CNF file would be, with six clauses for each node. All true is a solution."""
    choose = random.Random(0)
    nodes = size // 6
    lines = [f"node v{i}: bool ~ any" for i in range(nodes)]
    for _ in range(size):
        first, *rest = (f"v{i}" for i in choose.sample(range(nodes), 3))
        lines.append(" || ".join([f"observe {first}", *(choose.choice(("", "!")) + name for name in rest)]))
    return "\n".join(lines) + "\n"


def row_jobs(rows: int, scratch: Path) -> Iterator[Job]:
    header, *loaves = (ROOT / "examples/bakery.csv").read_text().splitlines(keepends=True)
    cases = saved(header + "".join(loaves) * (rows // len(loaves)), scratch / "cases.csv")
    days = saved("umbrella\n" + "".join(random.Random(0).choices(["true\n", "false\n"], k=rows)), scratch / "days.csv")
    yield Job("fit", str(ROOT / "examples/bakery.qbn"), cases)
    yield from (Job(name, str(scratch / "learnt.qbn"), cases) for name in ("marginals", "mpe", "count"))
    yield from (Job(name, str(ROOT / "examples/umbrella.dbn"), days) for name in ("filter", "smooth", "viterbi"))


def scale(setting: Setting) -> None:
    scratch = setting.scratch
    cases: list[tuple[str, int, Callable[[int], Iterator[Job]]]] = [
        ("nodes in a chain", 100_000, lambda n: model_jobs(CHAIN.format(size=n, parent="i - 1"), scratch)),
        ("nodes in a star", 100_000, lambda n: model_jobs(CHAIN.format(size=n, parent=1), scratch)),
        ("nodes written out", 100_000, lambda n: model_jobs(written_out(n), scratch, ("marginals",))),
        ("states", 10_000, lambda n: model_jobs(WIDE.format(size=n), scratch)),
        ("rows", 10_000_000, lambda n: row_jobs(n, scratch)),
    ]

    def costs(job: Job) -> list[Cost | None]:
        return [measure(command, scratch) if command else None for command in job.commands(scratch)]

    heading("Ten times the size", "size", "job", "command line", "C++", "Python")
    for unit, size, jobs in cases:
        small = {job.name: costs(job) for job in jobs(size // 10)}
        for job in jobs(size):
            pairs = zip(small[job.name], costs(job), strict=True)
            row(f"{size:,} {unit}", job.name, *(cell(a, b) if a and b else "" for a, b in pairs))


def object_costs(model: str, inputs: str, rows: int, scratch: Path) -> tuple[Cost, Cost]:
    """To build, and to run."""
    building = measure([QBNC, "build", model, "--inputs", inputs, "-o", str(scratch / "m")], scratch)
    steps = ["-DSTEPS"] if model.endswith(".dbn") else []
    program = str(scratch / "rows")
    subprocess.run(
        ["cc", "-O1", *steps, "-I", scratch, HERE / "rows.c", scratch / "m.o", "-lm", "-o", program], check=True
    )
    return building, measure([program, str(rows)], scratch)


def written(setting: Setting) -> None:
    heading("Loading written models", "model", "s", "MB")
    for name, text in (("238,000 observations", clauses(238_000)), ("100,000 tables", written_out(100_000))):
        # With no assertions to test, this only loads.
        command = [QBNC, "test", saved(text, setting.scratch / "model.qbn")]
        row(name, *min(measure(command, setting.scratch) for _ in range(3)))


def objects(setting: Setting) -> None:
    scratch, model = setting.scratch, setting.scratch / "model.qbn"
    cases: list[tuple[str, int, Callable[[int], tuple[str, str, int]]]] = [
        ("nodes in a chain", 100_000, lambda n: (saved(CHAIN.format(size=n, parent="i - 1"), model), "x[1]", 100)),
        ("states", 10_000, lambda n: (saved(WIDE.format(size=n), model), "d", 100)),
        ("rows", 10_000_000, lambda n: (str(ROOT / "examples/sprinkler.qbn"), "sky,sprinkler", n)),
        ("steps", 10_000_000, lambda n: (str(ROOT / "examples/umbrella.dbn"), "umbrella", n)),
    ]
    heading("Objects at ten times the size", "size", "build", "run")
    for unit, size, job in cases:
        small, large = (object_costs(*job(n), scratch) for n in (size // 10, size))
        row(f"{size:,} {unit}", *map(cell, small, large))
