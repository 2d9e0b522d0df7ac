"""A round of EM beside pyAgrum's and hmmlearn's."""

import re
import subprocess
from typing import Any

import agrum
import numpy
import pyagrum
import series
from cases import node_names, sampled_rows, write_rows
from common import QBNC, Setting, heading, row, timed


def seconds_per_pass(model: str, data: str, rounds: int) -> float:
    """A pass over the data is the work of one ordinary round. Compiling is included."""
    job = [QBNC, "fit", model, "--data", data, "--refit", "--starts=1", f"--rounds={rounds}", "--tolerance=0"]
    report = subprocess.run([*job, "--threads=1", "--stats", "-o", "-"], check=True, capture_output=True, text=True)
    seconds, passes = (re.findall(rf"{name}: (\S+)", report.stderr)[0] for name in ("learning seconds", "passes"))
    return float(seconds) / int(passes)


def agrum_seconds_per_round(network: Any, data: str) -> float:
    """The difference between a short run and a longer one leaves its start-up out."""

    def run(rounds: int) -> tuple[float, int]:
        learner = pyagrum.BNLearner(data, network, [""])
        learner.setNumberOfThreads(1)
        learner.useSmoothingPrior(1)
        learner.useEMWithDiffCriterion(1e-12)
        learner.EMsetMaxIter(rounds)
        return timed(lambda: learner.learnParameters(network.dag())), learner.EMnbrIterations()

    (short, few), (long, more) = run(1), run(3)
    return (long - short) / (more - few)


def em(setting: Setting) -> None:
    heading("A round of EM", "network", "rows", "pyAgrum, ms", "qbnc", "ratio")
    for name in ("alarm", "hepar2"):
        rows = 1000
        table = sampled_rows(setting, name, rows, len(node_names(setting, name)), blank=0.2)
        data = write_rows(setting.scratch / "learn.csv", table, rows)
        theirs = agrum_seconds_per_round(agrum.load(setting.plain_model(name)), data)
        ours = seconds_per_pass(setting.model(name), data, 20)
        row(name, rows, 1e3 * theirs, 1e3 * ours, theirs / ours)


def baum_welch(setting: Setting) -> None:
    heading("A round of Baum-Welch", "states", "steps", "hmmlearn, ms", "qbnc", "ratio")
    for states, steps in ((4, 1_000_000), (48, 100_000), (256, 5000)):
        model = series.random_model(states)
        symbols = numpy.random.default_rng(0).integers(series.SYMBOLS, size=(steps, 1))
        data = write_rows(setting.scratch / "steps.csv", [["symbol"], *symbols.astype(str).tolist()], steps)
        ours = seconds_per_pass(series.write_model(model, setting.scratch / "hmm.dbn"), data, 20)
        model.n_iter, model.tol = 3, -numpy.inf
        theirs = timed(lambda: model.fit(symbols)) / model.n_iter  # noqa: B023
        row(states, steps, 1e3 * theirs, 1e3 * ours, theirs / ours)
