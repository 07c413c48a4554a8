"""Text and the paper's tables as LaTeX that needs only booktabs and graphicx, under any of its engines."""

import itertools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TypeVar

from orchestrator.report.paper_tables import Heading, PaperTable, Row, typeset_label
from orchestrator.report.wording import printable

T = TypeVar("T")

SYMBOLS = {
    **{char: "\\" + char for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # after \\ these would be read as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "\N{MINUS SIGN}": "$-$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
}
# The combining accents and other letters that pdfLaTeX's default fonts have.
ACCENTS = {
    chr(code): command
    for code, command in zip(
        (*range(0x300, 0x305), 0x306, 0x307, 0x308, 0x30A, 0x30B, 0x30C, 0x327), "`'^~=u.\"rHvc", strict=True
    )
}
LETTERS = "ßæÆœŒøØłŁ"
LONG_LABEL, LONG_KIND, LONG_HEADING = 36, 45, 14  # characters, beyond which they wrap
LONGEST_WORD, LONGEST_IN_A_BOX = 24, 12
COLUMNS_WITH_INTERVALS, PLAIN_COLUMNS = 6, 10  # further ones go in a second block under the first
LINES_A_PAGE = 48
SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def escape(text: str, longest_word: int = LONGEST_WORD) -> str:
    """A longer word, such as a path or a hash, may wrap: after a separator, or else after so many letters."""

    def word(letters: str) -> str:
        whole = len(letters) <= longest_word
        pieces = [letters] if whole else re.findall(rf"[^/_-]{{1,{longest_word}}}[/_-]?|.", letters)
        return r"\allowbreak{}".join("".join(map(_character, piece)) for piece in pieces)

    words = map(word, unicodedata.normalize("NFC", printable(text)).split(" "))
    return re.sub("-(?=-)", "-{}", " ".join(words))  # two hyphens would become a dash


def _character(char: str) -> str:
    if char in SYMBOLS or char.isascii() or char in LETTERS:
        return SYMBOLS.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in ACCENTS:
        return rf"\{ACCENTS[accent]}{{{letter}}}"
    greek = re.fullmatch("GREEK SMALL LETTER (?!OMICRON)([A-Z]+)", unicodedata.name(char, ""))
    if greek and ord(char) in range(0x3B1, 0x3CA):
        return f"$\\{greek[1].lower().replace('lamda', 'lambda')}$"
    # pdfLaTeX stops at any other, and the other engines drop one that the font lacks: those get its number.
    code = f"{ord(char):04X}"
    return rf'\ifnum\ifdefined\Umathcode\iffontchar\font"{code} 1\else0\fi\else0\fi=1 {char}\else[U+{code}]\fi{{}}'


def table_latex(table: PaperTable) -> str:
    """A float for each page that it takes. `table*` spans a two-column page, and is `table` on any other."""
    has_intervals = any(cell.interval for row in table.rows for cell in row.cells)
    blocks = _column_blocks(table.headings, COLUMNS_WITH_INTERVALS if has_intervals else PLAIN_COLUMNS)
    lines_a_row = 2 if has_intervals else 1
    parts = [(rows, columns) for columns in blocks for rows in _even(table.rows, LINES_A_PAGE // lines_a_row)]
    pages = _even(parts, max(LINES_A_PAGE // (lines_a_row * len(parts[0][0]) + 3), 1))
    lines = []
    for number, page in enumerate(pages):
        caption = rf"\caption{{{'Continued: ' * bool(number)}{escape(table.caption)}}}"
        lines += [r"\begin{table*}[tp]", r"\centering", caption]
        lines += [rf"\label{{tab:results-{table.name}}}"] * (number == 0)
        lines += [
            r"\smallskip",
            r"\small" if has_intervals else r"\footnotesize",
            r"\setlength{\tabcolsep}{4pt}",
        ]
        body = [
            line for rows, columns in page for line in (r"\\\addlinespace", *_tabular(table, rows, columns))
        ][1:]
        if len(page) > 1:
            body = [r"\begin{tabular}{@{}l@{}}", *body, r"\end{tabular}%"]
        lines += [SHRINK_TO_FIT, *body, r"}\par\smallskip"]
        notes = escape(" ".join(table.notes))
        lines += [rf"\parbox{{\linewidth}}{{\scriptsize\raggedright {notes}}}", r"\end{table*}"]
    return "\n".join(lines) + "\n"


def _even(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """In as few parts of at most so many as possible, of about one size."""
    size = math.ceil(len(items) / math.ceil(len(items) / most))
    return [items[start : start + size] for start in range(0, len(items), size)]


def _spans(headings: Sequence[Heading], columns: Sequence[int]) -> list[list[int]]:
    """The columns, with those under one spanning heading together."""
    return [
        list(own) for _, own in itertools.groupby(columns, lambda column: headings[column].over or column)
    ]


def _column_blocks(headings: Sequence[Heading], most: int) -> list[list[int]]:
    blocks: list[list[int]] = [[]]
    most = min(most, len(_even(headings, most)[0]) + 1)
    for span in _spans(headings, range(len(headings))):
        if len(blocks[-1]) + len(span) > most:
            blocks.append([])
        blocks[-1] += span
    return blocks


def _tabular(table: PaperTable, rows: Sequence[Row], columns: Sequence[int]) -> Iterator[str]:
    has_intervals = any(cell.interval for row in rows for cell in row.cells)
    yield rf"\begin{{tabular}}{{@{{}}l{'r' * table.shows_routes}{('c' if has_intervals else 'r') * len(columns)}@{{}}}}"
    yield r"\toprule"
    if any(table.headings[column].over for column in columns):
        yield from _spanning_headings(table.headings, columns, 1 + table.shows_routes)
    yield _line(
        table.corner,
        *["Routes"] * table.shows_routes,
        *(
            _heading(table.headings[column], len(span), has_intervals)
            for span in _spans(table.headings, columns)
            for column in span
        ),
    )
    for number, row in enumerate(rows):
        if number == 0 or row.is_difference != rows[number - 1].is_difference:
            yield r"\midrule"
        elif has_intervals:
            yield r"\addlinespace[2pt]"
        cells = [row.cells[column] for column in columns]
        label = _wrapped(
            typeset_label(row.label, row.is_difference),
            LONG_LABEL if has_intervals else LONG_KIND,
            r"[t]{12em}{\raggedright ",
        )
        values = [_figures(cell.value) for cell in cells]
        if has_intervals:
            intervals = [rf"\scriptsize{_figures(cell.interval)}" for cell in cells]
            values = [
                rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{a}\\[-2pt]{b}\end{{tabular}}"
                for a, b in zip(values, intervals, strict=True)
            ]
        yield _line(label, *[str(row.routes)] * table.shows_routes, *values)
    yield r"\bottomrule"
    yield r"\end{tabular}%"


def _heading(heading: Heading, span: int, has_intervals: bool) -> str:
    """As wide as its share of the heading above it. LaTeX would give all of that width to the span's last column."""
    text, share = escape(heading.text), min(len(heading.over), LONG_HEADING + 2 * span) / span
    return (
        text if has_intervals or share <= len(heading.text) else rf"\makebox[{share / 2:.1f}em][r]{{{text}}}"
    )


def _spanning_headings(headings: Sequence[Heading], columns: Sequence[int], labels: int) -> Iterator[str]:
    """`labels` is the number of columns before these."""
    cells, rules = [], []
    for span in _spans(headings, columns):
        over, first = headings[span[0]].over, columns.index(span[0]) + labels + 1
        text = _wrapped(over, LONG_HEADING + 2 * len(span), r"[b]{8em}{\centering ")
        cells.append(rf"\multicolumn{{{len(span)}}}{{c}}{{{text}}}" if over else "")
        rules += [rf"\cmidrule(l){{{first}-{first + len(span) - 1}}}"] * bool(over)
    yield _line(*[""] * labels, *cells)
    yield "".join(rules)


def _wrapped(text: str, longest: int, box: str) -> str:
    """`box` is what follows \\parbox, up to the text."""
    return (
        escape(text, longest)
        if len(text) <= longest
        else rf"\parbox{box}{escape(text, LONGEST_IN_A_BOX)}\strut}}"
    )


def _figures(text: str) -> str:
    """A cell's numbers, with true minus signs."""
    if not any(map(str.isdigit, text)):
        return "--" if text else "{}"
    return "--".join(f"${part}$" for part in text.split(" to "))


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"
