"""Seeded random models and frames, and their answers by enumeration in NumPy, which shares nothing with qbn."""

import datetime
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import qbn
from numpy.typing import NDArray

Reals = NDArray[np.float64]

STATES: list[list[Any]] = [
    [False, True],
    [True, False],
    [2, 0, 1],
    [-1, 10],
    ["low", "mid", "high"],
    ["None", "Mild", "Severe"],
    ["1", "2"],
    [0.5, 1.25, 2.0],
    [np.float32(0.1), np.float32(0.7)],
    [pd.Timestamp("2024-03-01"), pd.Timestamp("2024-03-02 08:30")],
    [datetime.date(2020, 1, 31), datetime.date(2021, 6, 1)],
]


def random_table(random: np.random.Generator, *shape: int) -> Reals:
    return random.dirichlet(np.ones(shape[-1]), shape[:-1])


@dataclass
class Net:
    states: dict[str, list[Any]]
    joint: Reals
    """With an axis for each node."""
    model: qbn.Model

    def weights(self, allowed: list[Reals]) -> Reals:
        """The joint, less the worlds in which a node has a state that is not allowed."""
        weights = self.joint
        for axis, own in enumerate(allowed):
            weights = weights * own.reshape([-1 if other == axis else 1 for other in range(weights.ndim)])
        return weights

    def marginals(self, allowed: list[Reals]) -> Reals:
        weights = self.weights(allowed)
        axes = range(weights.ndim)
        return np.concatenate([weights.sum(tuple(set(axes) - {axis})) / weights.sum() for axis in axes])

    def best(self, allowed: list[Reals]) -> list[Any]:
        world = np.unravel_index(self.weights(allowed).argmax(), self.joint.shape)
        return [own[state] for own, state in zip(self.states.values(), world, strict=True)]


def random_net(random: np.random.Generator, kinds: list[list[Any]] = STATES) -> Net:
    states = {name: kinds[random.integers(len(kinds))] for name in "abcd"}
    model, factors = qbn.Model(), []
    for axis, (name, own) in enumerate(states.items()):
        parents = [other for other in range(axis) if random.random() < 0.6]
        table = random_table(random, *(len(states["abcd"[parent]]) for parent in parents), len(own))
        model.add_node(name, own, ["abcd"[parent] for parent in parents], table)
        factors += [table, [*parents, axis]]
    return Net(states, np.einsum(*factors, list(range(4))), model)  # type: ignore[call-overload]


def random_frame(
    random: np.random.Generator, net: Net, rows: int, sets: bool = False
) -> tuple[pd.DataFrame, list[list[Reals]]]:
    """Rows with gaps, and for each of them the states that each node is allowed. The first rows show every state."""
    allowed = [[np.ones(len(own)) for own in net.states.values()] for _ in range(rows)]
    columns = {}
    for axis, (name, own) in enumerate(net.states.items()):
        cells: list[Any] = []
        for row in range(rows):
            count = 1 if row < len(own) else random.choice([0, 1, 2] if sets else [0, 1])
            chosen = [row] if row < len(own) else random.choice(len(own), count, replace=False).tolist()
            cells.append(None if count == 0 else own[chosen[0]] if count == 1 else {own[state] for state in chosen})
            if count:
                allowed[row][axis] = np.isin(range(len(own)), chosen).astype(float)
        column = pd.Series(cells, dtype=object)
        if not sets:
            column = [column, pd.Series(cells), pd.Series(cells).astype("category")][random.integers(3)]
        columns[name] = column
    return pd.DataFrame(columns)[random.permutation(list(columns))], allowed


@dataclass
class Chain:
    """A hidden `x` and its reading `y`, each with the states 0, 1 and 2."""

    first: Reals
    moves: Reals
    readings: Reals
    model: qbn.Model

    def paths(self, seen: list[Any]) -> Reals:
        """The weight of each path of x, with an axis for each step."""
        weights = self.first
        for step, reading in enumerate(seen):
            weights = weights[..., None] * self.moves if step else weights
            weights = weights if pd.isna(reading) else weights * self.readings[:, int(reading)]
        return weights

    def smoothed(self, seen: list[Any]) -> Reals:
        weights = self.paths(seen)
        return (
            np.array([np.moveaxis(weights, step, 0).reshape(3, -1).sum(1) for step in range(len(seen))]) / weights.sum()
        )

    def filtered(self, seen: list[Any]) -> Reals:
        return np.array([self.smoothed(seen[: step + 1])[-1] for step in range(len(seen))])


def random_chain(random: np.random.Generator) -> Chain:
    first, moves, readings = random_table(random, 3), random_table(random, 3, 3), random_table(random, 3, 3)

    def rows(table: Reals) -> str:
        return "{ " + "; ".join(f"{state} -> {row}" for state, row in enumerate(table.tolist())) + " }"

    text = f"node x: 0..2 ~ table(prev x) {rows(moves)} initially {first.tolist()}\n"
    return Chain(first, moves, readings, qbn.parse(f"{text}node y: 0..2 ~ table(x) {rows(readings)}", name="m.dbn"))


def random_trips(random: np.random.Generator) -> pd.DataFrame:
    """Six sequences, which only `car` and `trip` together tell apart."""
    keys = [(car, trip) for car in ("van", "bus") for trip in (3, 1, 2) for _ in range(random.integers(1, 5))]
    frame = pd.DataFrame(keys, columns=["car", "trip"])
    frame["y"] = random.choice([0, 1, 2, np.nan], len(frame))
    frame["mile"] = np.arange(len(frame)) + 100
    return frame


def sequences_in(trips: pd.DataFrame) -> list[list[Any]]:
    return [rows["y"].tolist() for _, rows in trips.groupby(["car", "trip"], sort=False)]
