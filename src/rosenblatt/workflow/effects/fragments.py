"""The weights of a text's words, with those of their fragments added in."""

import numpy as np
import polars as pl
import scipy

from rosenblatt.tables.encode.encoding import Encoder
from rosenblatt.tables.encode.words import without_contacts, words_and_phrases


def with_fragments(encoder: Encoder, coef: np.ndarray, words: list[str]) -> np.ndarray:
    """A row of weights for each word. One with no weight of its own may still have its fragments'."""
    rows, columns = encoder.ones(pl.Series(words, dtype=pl.String))
    shape = len(words), len(encoder.terms)
    return scipy.sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape) @ coef.T


def terms_of(
    encoder: Encoder, coef: np.ndarray, texts: pl.Series
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The texts' words and the model's phrases, the share of the texts that have each, and their weights."""
    found = words_and_phrases(without_contacts(texts)).unique().group_by("term", "is_word").len().sort("term")
    known = pl.DataFrame({"term": encoder.terms}).with_row_index("place")
    words = found.filter("is_word")
    phrases = found.filter(~pl.col("is_word")).join(known, on="term", maintain_order="left")
    weights = with_fragments(encoder, coef, words["term"].to_list()), coef.T[phrases["place"].to_numpy()]
    counts = np.concatenate([words["len"].to_numpy(), phrases["len"].to_numpy()])
    return [*words["term"], *phrases["term"]], counts / len(texts), np.vstack(weights)
