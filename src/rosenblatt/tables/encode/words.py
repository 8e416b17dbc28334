"""What a word, a phrase and a fragment of a word are. Saved models depend on all three.

Each is a *term*, and is spelled as a person would search for it: `card`, `my card`, `おい`, `*ard`.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
"""A character of a script that is written without spaces."""
EMOJI = r"\p{Extended_Pictographic}"
_ALONE = rf"\p{{Sc}}{EMOJI}{UNSPACED}"
# The joiner and the variation selectors inside an emoji would otherwise count as letters.
_WORD = rf"\p{{Regional_Indicator}}{{2}}|[{_ALONE}]|[\w--[{_ALONE}\u200d\ufe0e\ufe0f]]+"
_ASCII_WORD, _FIRST_UNSPACED = re.compile(r"\$|\w+"), "\u0e00"
_LETTER = rf"[\w--{UNSPACED}]"
_ADDRESS = rf"[{_LETTER}.+%'-]+[@＠][{_LETTER}-]+(?:[.．][{_LETTER}-]+)+"
_LONG_NUMBER = r"[a-zA-Z_]*\d(?:[\s./()．（）\p{Pd}]{0,3}\d){5,}[a-zA-Z_]*"
BLANKED = "000000"
"""The word that stands for a contact. It is one itself, so no other word holds it."""
LONGEST_WORD = 40
FRAGMENT_LENGTHS = (2, 3, 4)
SLICE_BYTES = 2**20


def words_and_phrases(texts: pl.Series) -> pl.DataFrame:
    """The `row` and `term` of every word, in lower case, and of every phrase, for which `is_word` is false.

    A phrase is two neighbouring words. Where no spaces show the words, each character stands for one, and a
    phrase is two or three of them.

    >>> words_and_phrases(pl.Series(["So good👍", "おいし"]))["term"].to_list()
    ['so', 'good', '👍', 'お', 'い', 'し', 'so good', 'good 👍', 'おい', 'いし', 'おいし']
    """
    is_ascii = texts.str.len_bytes().sum() == texts.str.len_chars().sum()  # which spares half the work
    lists = (texts if is_ascii else texts.str.normalize("NFKC")).str.to_lowercase().str.extract_all(_WORD)
    row, term, unspaced = pl.col("row"), pl.col("term"), pl.col("unspaced")
    words = lists.to_frame("term").with_row_index("row").explode("term").drop_nulls()
    words = words.with_columns(
        term.str.head(LONGEST_WORD), unspaced=False if is_ascii else term.str.contains(UNSPACED)
    )
    joined = unspaced & unspaced.shift(-1)
    pair = term + pl.when(joined).then(pl.lit("")).otherwise(pl.lit(" ")) + term.shift(-1)
    found = [
        words.select(row, term, is_word=True),
        words.select(row, pair, is_word=False).filter(words["row"] == words["row"].shift(-1)),
    ]
    if words["unspaced"].any():
        three = joined & unspaced.shift(-2) & (row == row.shift(-2))
        found.append(
            words.select(row, pl.when(three).then(pair + term.shift(-2)).alias("term"), is_word=False)
        )
    return pl.concat(found).drop_nulls()


def terms_of_each(texts: Sequence[str | None]) -> list[dict[str, bool]]:
    """Each text's `words_and_phrases`, with true for the words. One text with spaces takes a short cut."""
    if len(texts) == 1:
        text = unicodedata.normalize("NFKC", texts[0] or "").lower()
        words = (
            _ASCII_WORD.findall(text)
            if text.isascii()
            else pl.Series([text]).str.extract_all(_WORD).to_list()[0]
        )
        if max(words := [word[:LONGEST_WORD] for word in words], default="") < _FIRST_UNSPACED:
            return [dict.fromkeys(words, True) | dict.fromkeys(map(" ".join, pairwise(words)), False)]
    found: list[dict[str, bool]] = [{} for _ in texts]
    for row, term, is_word in words_and_phrases(pl.Series(texts, dtype=pl.String)).iter_rows():
        found[row][term] = is_word
    return found


def without_contacts(texts: pl.Series) -> pl.Series:
    """Blank out e-mail addresses, and numbers of six digits or more, as phones, cards and accounts have.

    >>> without_contacts(pl.Series(["Ring (555) 010-4477 by 5 or ask j.doe@example.org"])).item()
    'Ring ( 000000  by 5 or ask  000000 '
    """
    return texts.str.replace_all(_ADDRESS, BLANKED).str.replace_all(_LONG_NUMBER, f" {BLANKED} ")


def fragments(word: str) -> set[str]:
    """The word's character n-grams, in which its start and its end count as characters.

    >>> sorted(fragments("cat"))
    ['*at', '*at*', '*ca*', '*cat', '*cat*', '*t', 'c*', 'ca*', 'cat*']
    """
    lengths = FRAGMENT_LENGTHS
    ends = [(f"{word[: n - 1]}*", f"*{word[1 - n :]}") for n in lengths if len(word) >= max(n - 1, 2)]
    within = {f"*{word[start : start + n]}*" for n in lengths for start in range(len(word) - n + 1)}
    return within.union(*ends)


def is_word(term: str) -> bool:
    """A run of characters without spaces may be one too."""
    return " " not in term and not is_fragment(term)


def is_fragment(term: str) -> bool:
    return "*" in term


def slices(*columns: pl.Series) -> Iterator[slice]:
    """Runs of rows with little text. Terms take a hundred times the room of the text that they come from."""
    sizes = sum(texts.str.len_bytes().fill_null(0).cast(pl.Int64).to_numpy() for texts in columns)
    ends = np.flatnonzero(np.diff(np.cumsum(sizes) // SLICE_BYTES)) + 1
    return map(slice, [0, *ends.tolist()], [*ends.tolist(), len(columns[0])])
