"""The C++ library, objects compiled ahead of time and the Python package, beside pyAgrum."""

import ctypes
import subprocess
import sys
from collections.abc import Callable

import agrum
import numpy
import pandas
from cases import evidence_of, sampled_rows, write_rows
from common import BUILD, QBNC, Setting, heading, output_of, row, timed

NETWORKS = ("asia", "alarm", "hepar2", "andes", "pathfinder")


def best_of(action: Callable[[], object]) -> float:
    return min(timed(action) for _ in range(3))


def ahead_of_time(setting: Setting, name: str, header: list[str], rows: list[list[str]]) -> tuple[float, float]:
    """The seconds to build, and for a row. The object is for any x86-64."""
    import qbn

    stem = setting.scratch / name
    job = [QBNC, "build", setting.model(name), "--inputs", ",".join(header), "-o", str(stem)]
    building = timed(lambda: subprocess.run(job, check=True))
    subprocess.run(["cc", "-shared", f"{stem}.o", "-lm", "-o", f"{stem}.so"], check=True)
    marginals = getattr(ctypes.CDLL(f"{stem}.so"), f"{name}_marginals")
    model = qbn.load(setting.model(name))
    states = [model.states(node) for node in header]
    inputs = numpy.array([[own.index(cell) for own, cell in zip(states, each, strict=True)] for each in rows], "int32")
    expected = model.marginals(pandas.DataFrame(rows, columns=header)).to_numpy()
    outputs = numpy.empty(expected.shape)
    seconds = best_of(lambda: marginals(inputs.ctypes, ctypes.c_size_t(len(rows)), outputs.ctypes))
    assert numpy.abs(outputs - expected).max() < 1e-12
    return building, seconds / len(rows)


def library(setting: Setting) -> None:
    sys.path.insert(0, str(BUILD / "python"))
    ways = ("C++, one case", "ratio", "C++, columns", "ratio", "compile, s", "object", "ratio", "build, s")
    heading("Embedded", "network", "pyAgrum, µs", *ways)
    for name in NETWORKS:
        header, *rows = table = sampled_rows(setting, name, 2000)
        theirs = agrum.seconds_per_row(agrum.load(setting.plain_model(name)), (evidence_of(header, r) for r in rows))
        data = write_rows(setting.scratch / "cases.csv", table, len(rows))
        job = [str(BUILD / "qbn_bench"), "query", setting.model(name), data]
        compiling, one, columns = map(float, output_of(job).split())
        building, ahead = ahead_of_time(setting, name, header, rows)
        figures = [figure for ours in (one, columns, ahead) for figure in (1e6 * ours, theirs / ours)]
        row(name, 1e6 * theirs, *figures[:4], compiling, *figures[4:], building)


def python(setting: Setting) -> None:
    sys.path.insert(0, str(BUILD / "python"))
    import qbn

    heading("Python", "network", "pyAgrum, µs", "rows", "a frame's row", "ratio", "a single call", "ratio")
    for name in NETWORKS:
        header, *rows = sampled_rows(setting, name, 20_000)
        cases = [evidence_of(header, each) for each in rows[:5000]]
        theirs = agrum.seconds_per_row(agrum.load(setting.plain_model(name)), cases)
        frame = pandas.DataFrame(rows * (5 if name == "pathfinder" else 50), columns=header)
        whole = best_of(lambda: qbn.load(setting.model(name)).marginals(frame, threads=1)) / len(frame)  # noqa: B023
        model = qbn.load(setting.model(name))
        single = timed(lambda: all(map(model.marginals, cases))) / len(cases)  # noqa: B023
        row(name, 1e6 * theirs, len(frame), 1e6 * whole, theirs / whole, 1e6 * single, theirs / single)
