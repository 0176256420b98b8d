"""Lay out tables as plain text or as HTML. Names come from users, so both escape every cell."""

import html
import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from textwrap import fill
from typing import Any, NamedTuple

_LONGEST_CELL = 48
_GAP = "  "


class Table(NamedTuple):
    title: str
    rows: Sequence[Mapping[str, Any]] = ()
    """Each row's values by heading. Any but those that name the row may be left out."""
    naming: int = 1
    """How many of the first columns name a row."""


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or reorder its line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def figure(value: Any, digits: int = 5) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return f"[{', '.join(figure(item, digits - 1) for item in value)}]"
    if value == 0 or math.isinf(value):
        return f"{value + 0.0:g}"
    if 10**digits <= round(abs(value)) < 1e12:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}".removesuffix(".")


class _Column(NamedTuple):
    cells: list[str]
    """The heading, and then a cell for each row."""
    is_text: bool


def _columns(table: Table) -> list[_Column]:
    columns = []
    for heading in _headings(table.rows):
        values = [row.get(heading, "") for row in table.rows]
        digits = 3 if heading.endswith("p_value") else 5
        cells = [_shortened(printable(figure(value, digits))) for value in (heading, *values)]
        columns.append(_Column(cells, all(isinstance(value, str) for value in values)))
    return columns


def _headings(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """One that only a later row has goes where that row has it, as an interval after its cost."""
    headings: list[str] = []
    for row in rows:
        at = 0
        for heading in row:
            if heading not in headings:
                headings.insert(at, heading)
            at = headings.index(heading) + 1
    return headings


def _shortened(text: str) -> str:
    """Long names, such as paths, most often differ at their ends."""
    half = _LONGEST_CELL // 2
    return text if len(text) <= _LONGEST_CELL else f"{text[: half - 3]}...{text[-half:]}"


def as_text(tables: Iterable[Table], width: int) -> str:
    parts = []
    for table in tables:
        blocks = ["\n".join(lines) for lines in _blocks(table, width)]
        parts.append(
            "\n".join(filter(None, [fill(printable(table.title), width), "\n\n".join(blocks)]))
        )
    return "\n\n".join(parts)


def _blocks(table: Table, width: int) -> Iterator[list[str]]:
    """Columns that do not fit go on in a further block, under the rows' names again."""
    if not (columns := [*map(_padded, _columns(table))]):
        return
    lines = names = [_GAP.join(cells) for cells in zip(*columns[: table.naming], strict=True)]
    for cells in columns[table.naming :]:
        if lines is not names and _width(lines[0] + _GAP + cells[0]) > width:
            yield [line.rstrip() for line in lines]
            lines = names
        lines = [line + _GAP + cell for line, cell in zip(lines, cells, strict=True)]
    yield [line.rstrip() for line in lines]


def _padded(column: _Column) -> list[str]:
    widths = list(map(_width, column.cells))
    spaces = [" " * (max(widths) - width) for width in widths]
    pairs = zip(column.cells, spaces, strict=True)
    return [cell + space if column.is_text else space + cell for cell, space in pairs]


def _width(text: str) -> int:
    """In a terminal's cells: an ideograph takes two, and an accent none."""
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.combining(char) > 0 for char in text)


def as_html(tables: Iterable[Table]) -> str:
    # Jupyter's MathJax would read a name between dollar signs as a formula.
    parts = ['<div class="tex2jax_ignore mathjax_ignore">']
    for table in tables:
        if table.title:
            parts.append(f"<p>{html.escape(printable(table.title))}</p>")
        if table.rows:
            columns = _columns(table)
            body = "".join(_html_row(columns, at + 1, "td") for at in range(len(table.rows)))
            head = _html_row(columns, 0, "th")
            parts.append(f"<table><thead>{head}</thead><tbody>{body}</tbody></table>")
    return "\n".join([*parts, "</div>"])


def _html_row(columns: list[_Column], at: int, tag: str) -> str:
    cells = (
        f'<{tag} style="text-align: {"left" if is_text else "right"}">'
        f"{html.escape(cells[at])}</{tag}>"
        for cells, is_text in columns
    )
    return f"<tr>{''.join(cells)}</tr>"
