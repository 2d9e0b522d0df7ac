"""Agents, and the curves of Oku's Figure 5."""

import json
import os
import subprocess

from common import BUILD, ROOT, Setting, figure, heading, output_of, qbnc, row

MAZE = str(ROOT / "examples/maze.dbn")
SECOND_MAZE = ("-D", "walls=[[1,5],[2,6],[4,8],[6,7],[9,10]]", "-D", "goal=11")
CYCLES = (10, 100, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000)


def simulate(model: str, *arguments: object) -> dict[str, float]:
    job = qbnc(model, "--query=simulate", "--format=json", "--stats", *arguments, threads=os.cpu_count() or 1)
    done = subprocess.run(job, capture_output=True, text=True, check=True)
    planning = next(line for line in done.stderr.splitlines() if line.startswith("planning seconds"))
    return {**json.loads(done.stdout), "planning": float(planning.split(": ")[1])}


def with_error(scores: dict[str, float], name: str) -> str:
    return f"{figure(scores[name])} ± {scores[name + '_error']:.2g}"


def agents(setting: Setting) -> None:
    heading("The neural sampler on the maze", "plain, million cycles/s", "qbnc", "ratio", "`exact`, µs a decision")
    plain, ours, exact, _ = map(float, output_of([str(BUILD / "qbn_bench"), "neural", MAZE]).split())
    row(plain / 1e6, ours / 1e6, ours / plain, 1e6 * exact)
    heading("Agents", "model", "method", "planning, s", "mean steps", "reached", "mean reward")
    jobs = [
        (name, MAZE, method, options)
        for name, options in (("maze", ()), ("second maze", SECOND_MAZE))
        for method in ("policy", "exact")
    ]
    hallway = setting.networks.parent / "files/hallway.POMDP"
    for name, model, method, options in [
        *jobs,
        ("hallway", str(hallway), "policy", ("--until=state >= 56", "--steps=251")),
    ]:
        if os.path.exists(model):
            scores = simulate(model, "--method", method, "--trials=10000", *options)
            row(
                name,
                method,
                scores["planning"],
                with_error(scores, "mean_steps"),
                scores["reached"],
                with_error(scores, "mean_reward"),
            )


def planning(setting: Setting) -> None:
    """Planning is on one thread, whatever the trials use."""
    heading("Planning", "model", "--time", "planning, s", "mean reward", "value", "upper bound")
    folder = setting.networks.parent / "hard/agents"
    for model, seconds in (
        (folder / "RockSample_7_8.dbn", 1),
        (folder / "RockSample_7_8.pomdp.gz", 1),
        (folder / "TagAvoid.pomdp.gz", 1),
        (ROOT / "examples/rocksample.dbn", 30),
    ):
        if setting.only and model.name not in setting.only:
            continue
        policy = setting.scratch / f"{model.name}.policy"
        scores = simulate(str(model), "--time", seconds, "--trials=20000", "--save-policy", policy)
        plan = json.loads(output_of(qbnc(str(model), "--query=plan", "--format=json", "--policy", policy)))
        row(
            model.name,
            seconds,
            scores["planning"],
            with_error(scores, "mean_reward"),
            plan["value"],
            plan["upper_bound"],
        )


def curves(_setting: Setting) -> None:
    """Also redraws docs/maze.svg."""
    import matplotlib

    matplotlib.use("svg")
    from matplotlib import pyplot

    heading("Mean steps to the goal in 300 trials", "cycles", *(f"{cycles:,}" for cycles in CYCLES))
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "maze", "figure.figsize": (7, 4)})
    # The later ones take far longer for each cycle.
    for method, most in (
        ("ancestral", 300_000),
        ("neural", 300_000),
        ("neural --order random", 3_000),
        ("neural-weighted", 10_000),
        ("neural-local", 1_000),
        ("neural-local --order random", 1_000),
    ):
        counts = [cycles for cycles in CYCLES if cycles <= most]
        found = [simulate(MAZE, "--trials=300", "--cycles", cycles, "--method", *method.split()) for cycles in counts]
        row(f"`{method}`", *(with_error(scores, "mean_steps") for scores in found), *[""] * (len(CYCLES) - len(counts)))
        steps, errors = ([scores[name] for scores in found] for name in ("mean_steps", "mean_steps_error"))
        pyplot.errorbar(counts, steps, errors, marker="o", markersize=3, label=method)
    for method, style in (("exact", "--"), ("policy", ":")):
        pyplot.axhline(
            simulate(MAZE, "--trials=10000", "--method", method)["mean_steps"],
            color="black",
            linestyle=style,
            label=method,
        )
    pyplot.gca().set(xscale="log", xlabel="cycles for each decision", ylabel="mean steps to the goal", ylim=(0, None))
    pyplot.legend()
    pyplot.savefig(ROOT / "docs/maze.svg", bbox_inches="tight", metadata={"Date": None})
