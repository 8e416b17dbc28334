"""The weights of a text's words, with those of their fragments added in."""

import numpy as np
import polars as pl
import scipy

from rosenblatt.tables.encode.encoding import Encoder
from rosenblatt.tables.encode.words import is_word


def with_fragments(encoder: Encoder, coef: np.ndarray) -> np.ndarray:
    """A row of weights for each of a text's terms. A word's include those of its fragments."""
    weights = coef.T.astype(float)
    words = [place for place, term in enumerate(encoder.terms) if is_word(term)]
    rows, columns = encoder.ones(pl.Series([encoder.terms[place] for place in words], dtype=pl.String))
    alone = scipy.sparse.csr_array(
        (np.ones(len(rows)), (rows, columns)), shape=(len(words), len(encoder.terms))
    )
    weights[words] = alone @ coef.T
    return weights
