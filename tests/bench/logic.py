"""Counting and listing solutions beside clingo and toulbar2."""

import itertools
import re
import subprocess
from pathlib import Path

from common import HERE, QBNC, ROOT, Setting, heading, output_of, qbnc, race, row

PARSER = str(ROOT / "examples/parser.qbn")
CLINGO_STATUSES = (0, 30)
# One constraint for each line of the board.
QUEENS = """
1 { q(R,1..n) } 1 :- R = 1..n.
1 { q(1..n,C) } 1 :- C = 1..n.
:- D = 2..2*n, 2 { q(R,D-R) : R = 1..n }.
:- D = 1-n..n-1, 2 { q(R,R-D) : R = 1..n }.
"""


def sentence(length: int) -> list[str]:
    return ["time", "flies", *["like", "an_arrow"] * (length // 2 - 1)]


def defining(length: int) -> str:
    return f"-Dwords=[{','.join(sentence(length))}]"


def same_count(ours: list[str], peer: list[str], pattern: str) -> str:
    count = output_of(ours).split()[-1]
    found = re.search(pattern, subprocess.run(peer, capture_output=True, text=True, check=False).stdout)
    if not found or found[1] != count:
        raise AssertionError(f"{peer[0]} does not count {count}")
    return f"{int(count):,}"


def parses(setting: Setting) -> None:
    heading("Parses", "task", "parses", "clingo, s", "qbnc", "ratio")
    for length in (12, 20, 24):
        words = setting.scratch / "words.lp"
        words.write_text("".join(f"word({i},{word}).\n" for i, word in enumerate(sentence(length), 1)))
        clingo = ["clingo", str(HERE / "parser.lp"), str(words), "-c", f"n={length}", "0"]
        counting = qbnc(PARSER, defining(length), "--query=count")
        count = same_count(counting, [*clingo, "-q"], r"Models\s+: (\d+)")
        peer, ours = race([*clingo, "-q"], counting, statuses=CLINGO_STATUSES)
        row(f"count, {length} words", count, peer, ours, peer / ours)
    charted = [*clingo, "-q", "-c", "chart=1"]
    same_count(counting, charted, r"Models\s+: (\d+)")
    peer, ours = race(charted, counting, statuses=CLINGO_STATUSES)
    row("count, 24 words, CYK in the grounder", count, peer, ours, peer / ours)
    printing, ours = race(clingo, qbnc(PARSER, defining(24), "--only=C"), statuses=CLINGO_STATUSES)
    row("print, 24 words", count, printing, ours, printing / ours)
    longest = qbnc(PARSER, defining(40), "--query=count")
    row("count, 40 words", f"{int(output_of(longest).split()[-1]):,}", "", race(longest)[0], "")


def write_queens(size: int, path: Path) -> None:
    """In toulbar2's wcsp format, with a table of forbidden pairs for each two rows."""
    pairs = list(itertools.combinations(range(size), 2))
    lines = [f"queens {size} {size} {len(pairs)} 1", " ".join([str(size)] * size)]
    for a, b in pairs:
        attacks = [f"{x} {y} 1" for x in range(size) for y in range(size) if abs(x - y) in (0, b - a)]
        lines += [f"2 {a} {b} 0 {len(attacks)}", *attacks]
    path.write_text("\n".join(lines) + "\n")


def queens(setting: Setting) -> None:
    heading("Queens", "n", "solutions", "clingo, s", "toulbar2", "qbnc", "ratio to the faster")
    program, problem = setting.scratch / "queens.lp", setting.scratch / "queens.wcsp"
    program.write_text(QUEENS)
    for size in (8, 10, 12):
        write_queens(size, problem)
        counting = qbnc(str(ROOT / "examples/queens.qbn"), f"-Dn={size}")
        toulbar2 = ["toulbar2", str(problem), "-a"]
        count = same_count(counting, toulbar2, r"Number of solutions\s+: =\s+(\d+)")
        clingo = ["clingo", str(program), "-c", f"n={size}", "0", "-q"]
        *peers, ours = race(clingo, toulbar2, counting, statuses=CLINGO_STATUSES)
        row(str(size), count, *peers, ours, min(peers) / ours)


def restricted_size(_: Setting) -> None:
    heading("Size of the parser", "words", "nodes", "restricted nodes", "restricted nodes / words³")
    for length in (4, 8, 16, 32):
        declared = int(output_of([QBNC, "check", PARSER, defining(length)]).split()[1])
        restricted = output_of([QBNC, "convert", "--restricted", PARSER, defining(length)]).count("\nnode ")
        row(str(length), declared, restricted, restricted / length**3)
