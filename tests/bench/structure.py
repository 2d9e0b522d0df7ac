"""Learning a structure, beside bnlearn."""

import csv
import json
import random
import subprocess

from common import HERE, QBNC, Setting, geometric_mean, heading, output_of, qbnc, row, timed

NETWORKS = ("child", "insurance", "alarm", "hailfinder", "hepar2", "andes")


def structure(setting: Setting) -> None:
    heading(
        "Structure", "network", "bnlearn, s", "qbnc", "ratio", "bnlearn's BIC", "qbnc's", "bnlearn's distance", "qbnc's"
    )
    ratios = []
    table, arcs, model = (setting.scratch / name for name in ("table.csv", "arcs.csv", "learnt.qbn"))
    for name in setting.only or NETWORKS:
        drawn = output_of(qbnc(setting.model(name), "--query=samples", "--samples=20000", "--format=csv"))
        rows = list(csv.reader(drawn.splitlines()))
        columns = list(range(len(rows[0])))
        random.Random(0).shuffle(columns)
        with table.open("w", newline="") as file:
            csv.writer(file).writerows([each[i] for i in columns] for each in rows)
        command = [QBNC, "learn", str(table), "-o", str(model), "--threads=1", "--format=json"]
        lines = [json.loads(line) for line in output_of(command).splitlines()]
        own = timed(lambda: output_of(command))  # noqa: B023
        arcs.write_text("".join(f"{line['parent']},{line['node']}\n" for line in lines if "parent" in line))
        script = ["Rscript", str(HERE / "tabu.R"), str(table), str(arcs), setting.plain_model(name)]
        peer, their_bic, their_distance, bic, distance = map(float, output_of(script).split())
        ratios.append(peer / own)
        row(name, peer, own, peer / own, their_bic, bic, their_distance, distance)
    row("geometric mean", "", "", geometric_mean(ratios), "", "", "", "")


def predictors(setting: Setting) -> None:
    """The peer gets standardised numbers, indicators for words, and the median for a blank."""
    import numpy as np
    import pandas as pd
    from sklearn import datasets, impute, linear_model, metrics, model_selection, pipeline, preprocessing

    heading("Predictors", "table", "logistic regression's AUC", "qbnc's", "its log-loss", "qbnc's")
    folder = setting.networks.parent / "tables"
    titanic = pd.read_csv(folder / "titanic.csv").drop(columns=["PassengerId", "Name", "Ticket", "Cabin"])
    train, test, model = (str(setting.scratch / name) for name in ("train.csv", "test.csv", "predictor.qbn"))
    for name, frame, target in (
        ("titanic", titanic, "Survived"),
        ("penguins", pd.read_csv(folder / "penguins.csv"), "species"),
        ("breast cancer", datasets.load_breast_cancer(as_frame=True).frame, "target"),
    ):
        labels = frame[target]
        folds = list(model_selection.StratifiedKFold(5, shuffle=True, random_state=0).split(frame, labels))
        steps = impute.SimpleImputer(strategy="median"), preprocessing.StandardScaler()
        regression = pipeline.make_pipeline(*steps, linear_model.LogisticRegression(max_iter=1000))
        numbers = pd.get_dummies(frame.drop(columns=target))
        peer = model_selection.cross_val_predict(regression, numbers, labels, cv=folds, method="predict_proba")
        own = np.zeros_like(peer)
        for outside, inside in folds:
            frame.iloc[outside].to_csv(train, index=False)
            frame.iloc[inside].to_csv(test, index=False)
            output_of([QBNC, "learn", train, "--target", target, "-o", model])
            command = qbnc(model, "--data", test, "--predict", target, "--format=json")
            lines = map(json.loads, subprocess.run(command, capture_output=True, text=True).stdout.splitlines())
            # A row with a value that the training lacked gets the target's shares.
            shares = list(labels.iloc[outside].value_counts(normalize=True).sort_index())
            own[inside] = [
                list(line["marginals"][target].values()) if "marginals" in line else shares for line in lines
            ]
        areas = [
            metrics.roc_auc_score(labels, p if p.shape[1] > 2 else p[:, 1], multi_class="ovr") for p in (peer, own)
        ]
        row(name, *(f"{figure:.4f}" for figure in (*areas, *(metrics.log_loss(labels, p) for p in (peer, own)))))
