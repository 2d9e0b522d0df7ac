"""One job of the sweep through the Python package: job.py MODEL JOB [CASES.csv]."""

import sys

import pandas
import qbn


def main(path: str, job: str, data: str = "") -> None:
    model = qbn.load(path)
    frame = pandas.read_csv(data, keep_default_na=False) if data else None
    if job == "fit" and frame is not None:
        model.fit(frame, threads=1)
    elif job == "check":
        model.check()
    elif job == "compiled":
        for _ in range(10):
            model.marginals()
    elif job == "solutions":
        list(model.solutions(limit=3))
    elif job == "weighted":
        model.samples(method="weighted", samples=16, cycles=64, threads=1)
    else:
        getattr(model, job)(frame, threads=1)


if __name__ == "__main__":
    main(*sys.argv[1:])
