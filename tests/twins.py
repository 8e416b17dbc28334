"""The rules in plain Python, and small tables on which floating-point sums are exact in any order."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

GRID = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], float)
AND, NAND, XOR = [0, 0, 0, 1], [1, 1, 1, 0], [0, 1, 1, 0]


@st.composite
def integer_tables(draw, most_classes=4, most_rows=12, most_features=45):
    """Small integers with many zeros and ties. The widths reach every tail of the vector loops."""
    n_classes = draw(st.integers(2, most_classes))
    n_rows, n_features = draw(st.integers(n_classes, most_rows)), draw(st.integers(1, most_features))
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    X = random.integers(-3, 4, (n_rows, n_features)) * (random.random((n_rows, n_features)) < 0.6)
    y = draw(arrays(int, n_rows, elements=st.integers(0, n_classes - 1)))
    y[:n_classes] = range(n_classes)
    return X.astype(float), y


def classic_steps(X, y, epochs, *, eta0=1.0, ties="negative", fit_intercept=True, weights=None, start=None):
    """Yield (epoch, row, wrong, W, b) after every visit, up to a clean epoch."""
    positives = np.unique(y)[1:] if len(set(y)) == 2 else np.unique(y)
    W, b = start or (np.zeros((len(positives), X.shape[1])), np.zeros(len(positives)))
    W, b = W.copy(), b.copy()
    for epoch in range(1, epochs + 1):
        clean = True
        for i, x in enumerate(X):
            wrong = False
            for k, positive in enumerate(positives):
                score = sum(x * W[k]) + b[k]
                fires = score >= 0 if ties == "positive" else score > 0
                if fires != (y[i] == positive) or (score == 0 and ties == "mistake"):
                    step = (eta0 if y[i] == positive else -eta0) * (1 if weights is None else weights[i])
                    W[k] += step * x
                    b[k] += step * fit_intercept
                    wrong, clean = True, False
            yield epoch, i, wrong, W.copy(), b.copy()
        if clean:
            return


def classic(X, y, epochs, **settings):
    """The last weights and biases, and the wrong rows per epoch."""
    steps = list(classic_steps(X, y, epochs, **settings))
    mistakes = np.reshape([wrong for _, _, wrong, _, _ in steps], (-1, len(X))).sum(axis=1)
    return steps[-1][3], steps[-1][4], mistakes.tolist()


def uniform(seed, count):
    """SplitMix64, in Python's own integers."""

    def scramble(bits):
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    return (scramble((~scramble(seed) + count * 0x9E3779B97F4A7C15) % 2**64) >> 40) / 2**24


def margin_steps(X, y, epochs, *, soft, first_step, patience, bias_step, weights, seed):
    """Yield (wrong, updated, weights) after every visit. The bias is the last weight."""
    n_classes = y.max() + 1
    W, sum_squared_updates = np.zeros((1 if n_classes == 2 else n_classes, X.shape[1] + 1)), 0.0
    for visit, i in enumerate(list(range(len(X))) * epochs):
        scores = W @ np.r_[X[i], 1]
        scores, label = np.r_[0, scores] if n_classes == 2 else scores, y[i]
        rivals = [k for k in range(n_classes) if k != label]
        odds = np.exp(scores - scores.max())
        doubt = odds[rivals].sum() / odds.sum()
        if soft:
            draw = uniform(seed, visit) / min(doubt / 0.25, 1)
            size = max(doubt, 0.25) * (draw < 1)
            rival = rivals[np.searchsorted(odds[rivals].cumsum()[:-1] / odds[rivals].sum(), draw, "right")]
        else:
            rival = max(rivals, key=lambda k: scores[k])
            size = float(scores[rival] >= scores[label])
        sum_squared_updates += (size * weights[i]) ** 2
        change = (
            size
            * weights[i]
            * first_step
            / np.sqrt(1 + sum_squared_updates / patience)
            * np.r_[X[i], bias_step]
        )
        if n_classes == 2:
            W[0] += change if label else -change
        else:
            W[label] += change
            W[rival] -= change
        yield scores.argmax() != label, size > 0, W.copy()


def firing_units(wiring, X):
    """For each row and each group of association units, the number that the results of its tests spell."""
    values = np.where(np.isnan(X), wiring.fills, X)[:, wiring.columns]
    holds = np.where(np.isnan(wiring.thresholds), np.isnan(X)[:, wiring.columns], values > wiring.thresholds)
    return holds @ 2 ** np.arange(wiring.columns.shape[1])[::-1]
