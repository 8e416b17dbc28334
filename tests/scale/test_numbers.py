import pytest

from rosenblatt import evaluate, train
from tests.workflow.test_numbers import NEW, TABLE


@pytest.mark.filterwarnings("ignore::rosenblatt.TableWarning")
@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("where", [{"stream": True}, {"cluster": "local", "partitions": 2}], ids=str)
@pytest.mark.parametrize("name", ["perceptron", "association"])
def test_a_file_that_is_sorted_by_its_target_is_learned_as_in_memory(name, where, tmp_path):
    TABLE.sort("price").write_csv(tmp_path / "houses.csv")
    found = evaluate(train(tmp_path / "houses.csv", name, **where).model, NEW)
    assert found.rmse < 1.05 * evaluate(train(TABLE, name).model, NEW).rmse
    assert 0.86 < found.coverage < 0.94
