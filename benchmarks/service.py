"""What monotone effects cost, and what a level of confidence keeps, for docs/in-service.md."""

import warnings

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.harness import DATA, markdown_table, publish
from benchmarks.real_tables import real_table
from benchmarks.work import banking
from rosenblatt import evaluate, train

PAGE = "in-service.md"
GOOD_SIGNS = (
    *("ExternalRiskEstimate", "MSinceOldestTradeOpen", "MSinceMostRecentTradeOpen", "AverageMInFile"),
    *(
        "NumSatisfactoryTrades",
        "PercentTradesNeverDelq",
        "MSinceMostRecentDelq",
        "MSinceMostRecentInqexcl7days",
    ),
)
BAD_SIGNS = (
    *("NumTrades60Ever2DerogPubRec", "NumTrades90Ever2DerogPubRec", "NumTradesOpeninLast12M", "NumInqLast6M"),
    *("NumInqLast6Mexcl7days", "NetFractionRevolvingBurden", "NetFractionInstallBurden"),
    "NumBank2NatlTradesWHighUtilization",
)


def monotone() -> None:
    table = real_table(DATA, "heloc")
    (X, y), (X_test, y_test) = (
        (rows.drop(table.target).to_numpy(), rows[table.target].to_numpy() == "Good")
        for rows in (table.training, table.test)
    )
    signs = [(name in GOOD_SIGNS) - (name in BAD_SIGNS) for name in table.training.columns[:-1]]

    def ours(model: str, holds: bool, seed: int) -> np.ndarray:
        how = {"increasing": GOOD_SIGNS, "decreasing": BAD_SIGNS} if holds else {}
        return train(table.training, model, holdout=0, seed=seed, **how).model.decision_function(table.test)

    def peer(_: str, holds: bool, seed: int) -> np.ndarray:
        model = LGBMClassifier(monotone_constraints=signs if holds else None, random_state=seed, verbose=-1)
        return model.fit(X, y).predict_proba(X_test)[:, 1]

    rows = []
    for title, model, scores in [
        ("Line", "perceptron", ours),
        ("Units", "association", ours),
        ("LightGBM", "", peer),
    ]:
        found = (
            [roc_auc_score(y_test, scores(model, holds, seed)) for seed in range(3)]
            for holds in (False, True)
        )
        rows.append([title, *(f"{np.mean(own):.4f}" for own in found)])
    header = ["Mean of three seeds", "Free", f"{len(GOOD_SIGNS + BAD_SIGNS)} monotone columns"]
    publish(PAGE, "monotone", markdown_table(header, rows))


def confidence() -> None:
    rows, test = banking()
    levels = evaluate(train(rows, holdout=0).model, test).confidence or ()
    cells = [(own.min_confidence, f"{own.kept:.1%}", f"{own.accuracy:.1%}") for own in levels]
    publish(PAGE, "confidence", markdown_table(["Confidence", "Tickets kept", "Their accuracy"], cells))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    monotone()
    confidence()
