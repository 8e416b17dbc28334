import datetime
from dataclasses import replace

import numpy as np

from rosenblatt import AssociationPerceptron
from rosenblatt.features import KIND_CODES
from rosenblatt.workflow import ColumnOptions, train


def test_each_feature_tells_its_kind_and_its_column():
    rows = range(1200)
    table = {
        "kg": [None if i == 3 else i % 7 / 2 for i in rows],
        "nest": [f"n{i % 8}" for i in rows],
        "seen": [datetime.date(2020, 1, 1) + datetime.timedelta(i * 37 % 300) for i in rows],
        "note": [("grey wings", "brown wings", "long beak")[i % 5 // 2] for i in rows],
        "bird": [("owl", "gull")[i % 5 < 2] for i in rows],
    }
    columns = ColumnOptions(categorical=["nest"], text=["note"])
    encoding = train(table, AssociationPerceptron(n_units=4), columns=columns, holdout=0).model.encoding
    encoding = replace(encoding, schema=replace(encoding.schema, group=encoding.schema.columns[1]))
    features, names = encoding.features, np.array(encoding.feature_names)
    found = {kind: set(names[features.are(kind)]) for kind in KIND_CODES}
    assert found["number"] == {"kg"}
    assert found["gap"] == {"kg is missing"}
    assert (
        found["level"]
        == {f"nest=n{i}" for i in range(8)}
        == set(names[features.of_column(features.group_column)])
    )
    assert {name.split("=")[0] for name in found["time_trend"]} == {"seen", "seen month"}
    assert {name.split("=")[0] for name in found["date_part"]} == {"seen weekday"}
    assert "note has “grey”" in found["word"]
    assert [list(table)[j] for j in features.columns] == [name.replace("=", " ").split()[0] for name in names]
