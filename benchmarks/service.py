"""What monotone effects cost, and what a level of confidence keeps, for docs/in-service.md."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars.selectors as cs
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.harness import DATA, markdown_table, publish
from benchmarks.real_tables import RealTable, real_table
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


def areas(table: RealTable) -> Iterator[list[str]]:
    """For the line, the units and LightGBM: ROC AUC when free, and when monotone."""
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

    for model, scores in [("perceptron", ours), ("association", ours), ("", peer)]:
        found = (
            [roc_auc_score(y_test, scores(model, holds, seed)) for seed in range(3)]
            for holds in (False, True)
        )
        yield [f"{np.mean(own):.4f}" for own in found]


def monotone() -> None:
    table, without_codes = real_table(DATA, "heloc"), cs.numeric().replace([-7, -8, -9], None)
    gaps = replace(
        table,
        training=table.training.with_columns(without_codes),
        test=table.test.with_columns(without_codes),
    )
    found = zip(("Line", "Units", "LightGBM"), areas(gaps), areas(table), strict=True)
    header = ["", "Free", "Monotone", "Free, codes as numbers", "Monotone, codes as numbers"]
    publish(PAGE, "monotone", markdown_table(header, [[title, *a, *b] for title, a, b in found]))


def confidence() -> None:
    rows, test = banking()
    levels = evaluate(train(rows, holdout=0).model, test).confidence or ()
    cells = [(own.min_confidence, f"{own.kept:.1%}", f"{own.accuracy:.1%}") for own in levels]
    publish(PAGE, "confidence", markdown_table(["Confidence", "Tickets kept", "Their accuracy"], cells))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    monotone()
    confidence()
