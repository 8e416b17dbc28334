import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from rosenblatt.predictors.line import Weights
from rosenblatt.scores import count_scores
from rosenblatt.visual.drawing.points import Points
from rosenblatt.visual.report.views import choose_view


@given(
    seed=st.integers(0, 10**6),
    width=st.sampled_from([1, 2, 3, 40]),
    n_classes=st.sampled_from([2, 3, 15]),
    offset=st.sampled_from([0, 1e4, 1.7e9]),
    layout=st.sampled_from([np.array, sparse.csr_array]),
)
def test_each_row_lies_in_the_picture_and_on_its_true_side(seed, width, n_classes, offset, layout):
    random = np.random.default_rng(seed)
    X = random.normal(size=(30, width)) * random.choice([1, 1000], width) + offset
    labels, n_scores = random.integers(n_classes, size=30), 1 if n_classes == 2 else n_classes
    coefs = random.normal(size=(4, n_scores, width))
    states = [
        Weights.zeros(count_scores(n_classes), width),
        *(Weights(w, -w @ X[:3].mean(axis=0)) for w in coefs),
    ]
    view = choose_view(
        Points(layout(X), labels, [*map(str, range(width))], [*"abcdefghijklmno"][:n_classes]), states
    )

    for number, state in enumerate(states[1:], 1):
        spots = view.spots.copy()
        if view.axis is not None:
            spots[:, view.axis] = view.moving[number]
        assert ((spots > 0) & (spots < 1)).all()
        scores = X @ state.coef.T + state.intercept
        if view.lines is None:
            assert np.array_equal(spots[:, 0] > 0.5, scores.argmax(axis=1) == labels)
            assert np.array_equal(((1 - spots[:, 1]) * n_classes).astype(int), labels)
        else:
            drawn = np.c_[spots, np.ones(30)] @ view.lines[number].T
            assert np.allclose(drawn / abs(drawn).max(), scores / abs(scores).max(), atol=1e-4)
