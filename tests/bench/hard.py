"""The instances of the UAI 2014 competition that no single plan fits."""

import csv
import gzip
import json
import math
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from common import Setting, geometric_mean, heading, qbnc, race, row

SECONDS = 10


@dataclass(frozen=True)
class Instance:
    name: str
    model: str
    evidence: str
    known: dict[str, str]

    def job(self, *arguments: object, threads: int = 1) -> list[str]:
        return qbnc(self.model, "--data", self.evidence, "--format=json", *arguments, threads=threads)


@dataclass(frozen=True)
class Outcome:
    seconds: float
    megabytes: float
    answer: dict[str, Any]


def instances(setting: Setting, kind: str) -> list[Instance]:
    """Unzipped, since toulbar2 would start a program for that."""
    folder = setting.networks.parent / "hard" / kind
    with (folder / "answers.tsv").open() as file:
        lines = [
            line
            for line in csv.DictReader(file, delimiter="\t")
            if line["instance"] in setting.only or not setting.only
        ]
    found = []
    for line in lines:
        name = line["instance"]
        model = setting.scratch / f"{name}.uai"
        model.write_bytes(gzip.decompress((folder / f"{name}.uai.gz").read_bytes()))
        found.append(Instance(name, str(model), str(folder / f"{name}.uai.evid"), line))
    return found


def measure(command: list[str]) -> Outcome:
    start = time.perf_counter()
    done = subprocess.run(["time", "-f%M", *command], capture_output=True, text=True, check=True)
    return Outcome(time.perf_counter() - start, int(done.stderr.split()[-1]) / 1e3, json.loads(done.stdout))


def toulbar2(instance: Instance, *options: str) -> tuple[float, bool]:
    """Its best score, and whether it was proved in time."""
    command = ["toulbar2", instance.model, instance.evidence, f"-timer={SECONDS}", *options]
    output = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False).stdout
    scores = [-float(energy) for energy in re.findall(r"(?:New solution|Optimum): .*?energy: (\S+)", output)]
    return max(scores, default=-math.inf), "Optimum:" in output and "Time limit" not in output


def best(setting: Setting) -> None:
    columns = ("best known", "toulbar2", "qbnc", "its bound", "toulbar2's proof, ms", "qbnc's", "ratio")
    heading(f"Best explanations in {SECONDS} s", "instance", *columns)
    ratios = []
    for instance in instances(setting, "best"):
        job = instance.job("--query=mpe", "--time", SECONDS)
        ours = measure(job)
        theirs, is_proved = toulbar2(instance)
        proofs: list[str | float] = ["", 1e3 * ours.seconds if ours.answer["exact"] else "", ""]
        if not is_proved:
            theirs = max(theirs, toulbar2(instance, "-vns")[0])
        elif ours.answer["exact"]:
            peer, own = race(["toulbar2", instance.model, instance.evidence], job)
            ratios.append(peer / own)
            proofs = [1e3 * peer, 1e3 * own, ratios[-1]]
        else:
            proofs[0] = "proved"
        scores = (
            float(instance.known["best_known"]),
            theirs,
            ours.answer["log_probability"],
            ours.answer["upper_bound"],
        )
        row(instance.name, *(f"{score:.3f}" for score in scores), *proofs)
    if ratios:
        row("geometric mean", "", "", "", "", "", "", geometric_mean(ratios))


def mean_error(instance: Instance, answer: dict[str, Any]) -> float:
    """Over the nodes, of each one's worst state."""
    numbers = iter(Path(instance.evidence).with_suffix(".MAR").read_text().split()[2:])
    errors = []
    for states in answer["marginals"].values():
        known = [float(next(numbers)) for _ in range(int(next(numbers)))]
        errors.append(max(abs(a - b) for a, b in zip(known, states.values(), strict=True)))
    return float(mean(errors))


def wide(setting: Setting) -> None:
    """Beside the program that QBN_EARLIER names, if it is set."""
    earlier = os.environ.get("QBN_EARLIER")
    heading("Large exact cases", "instance", "s", "MB", "two threads' gain", "earlier, s", "MB", "ratio", "of memory")
    ratios = []
    for instance in instances(setting, "marginals"):
        ours = measure(instance.job())
        assert mean_error(instance, ours.answer) < 1e-4, instance.name
        one, two = race(instance.job(), instance.job(threads=2))
        cells: list[str | float] = [""] * 4
        if earlier:
            old = measure([earlier, *instance.job()[1:]])
            cells = [old.seconds, old.megabytes, old.seconds / one, old.megabytes / ours.megabytes]
            if old.seconds > 1:
                ratios.append((one / two, old.seconds / one, old.megabytes / ours.megabytes))
        row(instance.name, one, ours.megabytes, one / two, *cells)
    if ratios:
        threads, speed, memory = map(geometric_mean, zip(*ratios, strict=True))
        row("geometric mean, where it took over 1 s", "", "", threads, "", "", speed, memory)


def bounded(setting: Setting) -> None:
    heading(
        "In 16 MB and 1 s", "instance", "s", "exact", "mean error", "log evidence off by", "lower bound", "upper bound"
    )
    for instance in instances(setting, "marginals"):
        ours = measure(instance.job("--memory=16M", "--time=1"))
        known = float(instance.known["log10_evidence"]) * math.log(10)
        off, lower, upper = (ours.answer[key] - known for key in ("log_evidence", "lower_bound", "upper_bound"))
        rounding = 1e-5 * abs(known)
        assert lower <= rounding and upper >= -rounding, instance.name
        figures = ("",) * 4 if ours.answer["exact"] else (mean_error(instance, ours.answer), off, lower, upper)
        row(instance.name, ours.seconds, "yes" if ours.answer["exact"] else "no", *figures)
