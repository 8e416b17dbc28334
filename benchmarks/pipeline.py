"""What a user of pandas and scikit-learn would write for a table. As a script: from a CSV to a file."""

import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler


def date_parts(texts: pd.Series) -> pd.DataFrame:
    dates = pd.to_datetime(texts).dt
    return pd.DataFrame({"hour": dates.hour, "weekday": dates.weekday, "month": dates.month})


def for_table(table: pd.DataFrame, is_numeric: bool | None = None) -> Pipeline:
    """Numbers are filled, flagged where missing, and scaled. Each level of a category is a 0/1 column.

    The last column is the target. One called `sent` holds dates, and one called `note` holds text.
    """
    numbers = list(table.iloc[:, :-1].select_dtypes(["number", "bool"]))
    special = {
        "sent": make_pipeline(FunctionTransformer(date_parts), OneHotEncoder(handle_unknown="ignore")),
        "note": CountVectorizer(binary=True, ngram_range=(1, 2), min_df=3),
    }
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numbers),
        *((steps, name) for name, steps in special.items() if name in table),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    is_numeric = table.dtypes.iloc[-1].kind == "f" if is_numeric is None else is_numeric
    return make_pipeline(columns, Ridge() if is_numeric else LogisticRegression(max_iter=1000))


if __name__ == "__main__":
    rows = pd.read_csv(sys.argv[1])
    Path(sys.argv[2]).write_bytes(pickle.dumps(for_table(rows).fit(rows.iloc[:, :-1], rows.iloc[:, -1])))
