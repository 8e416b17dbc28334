"""Lay out a table for people to read: as plain text, HTML, Markdown or LaTeX. All its text stays text."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

_MARKDOWN_SIGNS = re.compile(r"[\\`*_{}\[\]|~&$#^@]|[<:](?=\S)|(?<=www)\.", re.IGNORECASE)
_MINUS = re.compile(r"(?<![\w-])-(?=[\d ])|(?<=\de)-")
_LATEX_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "{}$&#%_"}
    | {sign: f"{sign}{{}}" for sign in "-<>,'"}  # two in a row would become one character
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"`": r"\textasciigrave{}", '"': r"\textquotedbl{}"}
    | {"Δ": r"$\Delta$", "η": r"$\eta$", "·": r"$\cdot$", "−": "$-$", "≥": r"$\geq$"}
)
_LATEX_OPENING = r"""\documentclass{article}
\usepackage[landscape, margin=2cm]{geometry}
\usepackage{array, iftex, longtable}
\ifPDFTeX\usepackage[T1]{fontenc}\fi
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\begin{document}"""
_WRITING_SHARE = 0.55  # of the width of a worksheet


@dataclass(frozen=True)
class StepSheet:
    """Paragraphs, a table, and more paragraphs. No text holds a line break. `rows` is read once."""

    above: Sequence[str]
    header: Sequence[str]
    rows: Iterable[Sequence[str]]
    below: Sequence[str]

    def text(self) -> str:
        rows = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            [*self.above, *("  ".join(map(str.rjust, row, widths)) for row in rows), *self.below]
        )

    def html(self) -> str:
        def each(tag: str, texts: Iterable[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        body = "".join(f"<tr>{each('td', row)}</tr>" for row in self.rows)
        # The classes keep MathJax from reading a label such as $a_b$ as a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{each("p", self.above)}'
            f'<table style="white-space: nowrap"><thead><tr>{each("th", self.header)}</tr></thead>'
            f"<tbody>{body}</tbody></table>{each('p', self.below)}</div>"
        )

    def markdown(self) -> Iterator[str]:
        """The lines of a file."""

        def line(cells: Iterable[str]) -> str:
            return f"| {' | '.join(map(_markdown, cells))} |"

        yield from (f"{_markdown(text)}\n" for text in self.above)
        yield line(self.header)
        yield "|" + " ---: |" * len(self.header)
        yield from map(line, self.rows)
        yield from (f"\n{_markdown(text)}" for text in self.below)

    def latex(self, room: Sequence[float] = ()) -> Iterator[str]:
        """The lines of a whole document. The last columns share out space to write in, as `room` says."""

        def line(cells: Iterable[str]) -> str:
            return " & ".join(map(_latex, cells)) + r" \\ \hline"

        widths = [rf"p{{{_WRITING_SHARE * each / sum(room):.3f}\linewidth}}" for each in room]
        yield _LATEX_OPENING
        yield from (f"{_latex(text)}\n" for text in self.above)
        yield rf"\renewcommand{{\arraystretch}}{{{1.9 if room else 1.2}}}"
        yield rf"\begin{{longtable}}[l]{{|{'|'.join(['r'] * (len(self.header) - len(room)) + widths)}|}}"
        yield rf"\hline {line(self.header)} \endhead"
        yield from map(line, self.rows)
        yield r"\end{longtable}"
        yield from (f"\n{_latex(text)}" for text in self.below)
        yield r"\end{document}"


def _markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", text)


def _latex(text: str) -> str:
    return _MINUS.sub("−", text).translate(_LATEX_SIGNS).replace(",{} ", ", ")
