"""Measures qbnc beside its peers and prints the tables of docs/benchmarks.md. See scripts/bench."""

import argparse
import os
import tempfile
from pathlib import Path

import agents
import embedded
import exact
import gates
import hard
import learning
import logic
import proposals
import sampling
import scale
import series
import structure
from common import Setting

SECTIONS = {
    "weighting": sampling.weighting,
    "engines": sampling.engines,
    "start-up": sampling.start_up,
    "tables": exact.tables,
    "blanks": exact.tables_with_blanks,
    "one-case": exact.one_case,
    "mpe": exact.best_explanation,
    "best": hard.best,
    "wide": hard.wide,
    "bounded": hard.bounded,
    "threads": exact.threads,
    "loading": exact.loading,
    "proposals": proposals.proposals,
    "series": series.series,
    "em": learning.em,
    "baum-welch": learning.baum_welch,
    "structure": structure.structure,
    "predictors": structure.predictors,
    "library": embedded.library,
    "python": embedded.python,
    "agents": agents.agents,
    "planning": agents.planning,
    "curves": agents.curves,
    "parses": logic.parses,
    "queens": logic.queens,
    "counting": gates.counting,
    "choices": gates.choices,
    "trees": gates.trees,
    "restricted": logic.restricted_size,
    "written": scale.written,
    "scale": scale.scale,
    "objects": scale.objects,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", type=Path, help="a folder of NAME.bif.gz, each with evidence in NAME.csv")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="just these networks")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sections or SECTIONS:
            SECTIONS[name](Setting(arguments.networks.resolve(), Path(scratch), arguments.only))


if __name__ == "__main__":
    main()
