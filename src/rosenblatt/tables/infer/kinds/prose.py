"""Tell free text from categories and identifiers."""

import math
import re
from collections import Counter

import polars as pl

from rosenblatt.tables.encode.words import EMOJI, UNSPACED, words_and_phrases
from rosenblatt.tables.infer.names import is_called_id

SAMPLE_TEXTS = 2_000
CHANCE_OF_A_RUN = 0.1
_PROSE_WORD = rf"\p{{Han}}{{1,2}}|{UNSPACED}{{1,4}}|{EMOJI}|[^\s{UNSPACED}{EMOJI}]+"


def is_text(name: str, text: pl.Series, weights: pl.Series) -> bool:
    """Whether cells are better known by their words than as categories."""
    seldom_repeated, many = 2 * len(text) > weights.sum(), len(text) > 50
    if not (seldom_repeated or many):
        return False
    sample = text.sort().gather_every(len(text) // SAMPLE_TEXTS + 1)
    length = sample.str.count_matches(_PROSE_WORD).sum() / len(sample)
    if (length >= 3 and seldom_repeated) or (length >= 4 and many):
        return True
    if len(text) < 10 or 10 * len(text) < weights.sum() or is_called_id(name):
        return False
    terms = words_and_phrases(sample).unique().rename({"term": "word"})
    words = terms.filter(~pl.col("word").str.contains(" "))
    few_words_combined = many and 2 * words["word"].n_unique() < len(sample)
    if (seldom_repeated or few_words_combined) and _words_recur(words, len(sample)):
        return True
    return seldom_repeated and _runs_recur(sample.str.to_lowercase().to_list())


def _words_recur(words: pl.DataFrame, n_texts: int) -> bool:
    """Codes share only digits, or a prefix that all of them have."""
    shared = pl.len().over("word").is_between(2, 0.9 * n_texts) & ~pl.col("word").str.contains(r"\d")
    return 3 * words.filter(shared)["row"].n_unique() >= n_texts


def _common_start(texts: list[str]) -> int:
    pairs = enumerate(zip(min(texts), max(texts), strict=False))
    return next((at for at, (one, other) in pairs if one != other), len(min(texts)))


def _runs_recur(texts: list[str]) -> bool:
    """Where nothing parts the words: whether most texts share runs of letters too long to recur by chance."""
    first, last = _common_start(texts), _common_start([text[::-1] for text in texts])
    # A word with a digit in it is a code.
    words = [
        [word for word in re.findall(r"[^\W_]+", text[first : len(text) - last]) if word.isalpha()]
        for text in texts
    ]
    letters = Counter(letter for own in words for word in own for letter in word)
    if len(letters) < 2:
        return False
    alike = sum((count / letters.total()) ** 2 for count in letters.values())
    size = max(2, math.ceil(math.log(CHANCE_OF_A_RUN / letters.total(), alike)))
    runs = [{word[at : at + size] for word in own for at in range(len(word) - size + 1)} for own in words]
    counts = Counter(run for own in runs for run in own)
    return 2 * sum(any(3 <= counts[run] <= 0.9 * len(texts) for run in own) for own in runs) >= len(texts)
