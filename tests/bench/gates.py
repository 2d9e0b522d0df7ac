"""Counting product lines, and fault trees beside SCRAM."""

import csv
import gzip
import json
import math
import random
import subprocess
import time
from pathlib import Path
from typing import Any

from common import BUILD, Setting, geometric_mean, heading, output_of, qbnc, race, row, timed

SECONDS = 10


def known(setting: Setting, kind: str) -> list[tuple[Path, dict[str, str]]]:
    folder = setting.networks.parent / "hard" / kind
    with (folder / "answers.tsv").open() as file:
        lines = list(csv.DictReader(file, delimiter="\t"))
    chosen = [line for line in lines if line["instance"] in setting.only or not setting.only]
    return [(next(folder.glob(f"{line['instance']}.*.gz")), line) for line in chosen]


def attempt(command: list[str]) -> tuple[float, dict[str, Any]] | None:
    """Its time and its first line, unless the time runs out."""
    start = time.perf_counter()
    try:
        done = subprocess.run([*command, "--format=json"], capture_output=True, timeout=SECONDS, check=True)
    except subprocess.TimeoutExpired:
        return None
    return time.perf_counter() - start, json.loads(done.stdout.splitlines()[0])


def counting(setting: Setting) -> None:
    """The peers' times are those of answers.tsv."""
    heading("Counting", "instance", "d4 or SharpSAT-TD, s", "qbnc", "ratio", "possible", "10 samples")
    ratios = []
    for path, line in known(setting, "count"):
        peer = min((float(line[key]) for key in ("d4_s", "sharpsat_td_s") if line[key]), default=None)
        counted = attempt(qbnc(str(path), "--query=count"))
        if not counted:
            row(line["instance"], peer or "", f"over {SECONDS}", "", "", "")
            continue
        seconds, count = counted[0], counted[1]["count"]
        assert line["count"] in (count, ""), path
        assert not line["published_log10"] or abs(math.log10(int(count)) - float(line["published_log10"])) < 1e-4, path
        ratios += [peer / seconds] if peer else []
        others = [timed(lambda: output_of(qbnc(str(path), "--query", each))) for each in ("possible", "samples")]  # noqa: B023
        row(line["instance"], peer or "", seconds, peer / seconds if peer else "", *others)
    row("geometric mean", "", "", geometric_mean(ratios), "", "")


def choices(setting: Setting) -> None:
    """Each row keeps from 1 to 100 features of a product drawn at random."""
    heading("A customer's choices", "model", "question", "compiling, s", "--data, ms a row", "compiled query, ms")
    rows = 2000
    for path, line in known(setting, "count"):
        if line["instance"] not in ("BusyBox", "eCos"):
            continue
        names, *products = csv.reader(
            output_of(qbnc(str(path), "--query=samples", "--samples", rows, "--format=csv")).splitlines()
        )
        chance = random.Random(1)
        data = setting.scratch / "choices.csv"
        with data.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(names)
            for product in products:
                kept = set(chance.sample(range(len(names)), chance.choice((1, 3, 10, 30, 100))))
                writer.writerow(state if i in kept else "" for i, state in enumerate(product))
        for question in ("count", "possible"):
            (whole,) = race(qbnc(str(path), "--query", question, "--data", data, "--format=csv"))
            compiling, alone, _ = map(
                float, output_of([str(BUILD / "qbn_bench"), "query", str(path), str(data), question]).split()
            )
            row(line["instance"], question, compiling, 1e3 * (whole - compiling) / rows, 1e3 * alone)


def scram_cut_sets(path: Path) -> float | None:
    """Until its analysis is done, since its report would list every set."""
    start = time.perf_counter()
    command = ["timeout", str(2 * SECONDS), "scram", "--bdd", "--verbosity", "3", "-o", "/dev/null", str(path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        is_done = any("Finished analysis" in line for line in process.stderr or ())
        process.terminate()
        return time.perf_counter() - start if is_done else None


def trees(setting: Setting) -> None:
    """Trees that SCRAM does in a tenth of a second are checked, and summed up in one row."""
    heading("Fault trees", "tree", "SCRAM's probability, s", "qbnc", "ratio", "SCRAM's cut sets, s", "qbnc", "ratio")
    quick = []
    for zipped, line in known(setting, "trees"):
        path = setting.scratch / zipped.stem
        path.write_bytes(gzip.decompress(zipped.read_bytes()))
        probability = attempt(qbnc(str(path)))
        sets = attempt(qbnc(str(path), "--query=causes")) if probability else None
        if not probability or not sets:
            row(line["instance"], "", f"over {SECONDS}", "", "", "", "")
            continue
        (top,) = probability[1]["marginals"].values()
        assert math.isclose(top["true"], float(line["probability"]), rel_tol=1e-5), path
        assert line["by_size"] in (" ".join(sets[1]["by_size"]), ""), path
        cells: list[str | float] = [f"over {SECONDS}", probability[0], "", "", sets[0], ""]
        if line["scram_s"]:
            peer, own = race(
                ["scram", "--bdd", "--probability", "true", "-l", "1", "-o", "/dev/null", str(path)],
                qbnc(str(path)),
                budget=0.5,
            )
            listing = scram_cut_sets(path)
            if listing and max(peer, listing) < 0.1:
                quick.append((peer / own, listing / sets[0]))
                continue
            cells = [
                peer,
                own,
                peer / own,
                listing or f"over {2 * SECONDS}",
                sets[0],
                listing / sets[0] if listing else "",
            ]
        row(line["instance"], *cells)
    if quick:
        first, second = map(geometric_mean, zip(*quick, strict=True))
        row(f"{len(quick)} others, geometric mean", "", "", first, "", "", second)
