"""Say what each column of a table holds, in an answer of bounded size."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossd.errors import InvalidError
from lossd.formats.source import Budget, Reading, is_unnamed
from lossd.formats.tables.buffers import DTYPES, Cells, to_numpy
from lossd.formats.tables.cells import is_list, plain, to_column
from lossd.formats.tables.text import MISSING, SPACES, Notation, any_match, is_empty, parsed
from lossd.inputs.flaws import values_of
from lossd.inputs.names import Names, name_at, name_of

MOST_COLUMNS = 2_000

_MOST_VALUES = 100
_MOST_VALUES_IN_ALL = 20_000
_LONGEST_NAME = 256
_LONGEST_VALUE = 80


def summarise_columns(
    names: Sequence[str], columns: Sequence[Cells], notation: Notation, budget: Budget
) -> list[dict[str, Any]]:
    summaries = [
        {
            "name": name[:_LONGEST_NAME],
            **_summarise(cells, notation, budget),
            "is_index": is_unnamed(name),
        }
        for name, cells in zip(names, columns, strict=True)
    ]
    room = _MOST_VALUES_IN_ALL
    for summary in sorted(summaries, key=lambda summary: summary["distinct"]):
        if (room := room - len(summary.get("values", ()))) < 0:
            summary.pop("values", None)
    return summaries


def _summarise(cells: Cells, notation: Notation, budget: Budget) -> dict[str, Any]:
    try:
        if isinstance(cells.type, pa.DictionaryType) and len(cells):
            coded = values_of(to_column(cells, Reading.IDS, notation, budget))
            if isinstance(coded, Names):
                return _summarise_names(coded)
        written = plain(cells, budget).drop_null()
    except InvalidError:
        kind = "list" if is_list(cells.type) else "text"
        return {"type": kind, "distinct": 0, "empty": cells.null_count}
    written, values = _present_values(written, notation)
    summary: dict[str, Any] = {"empty": len(cells) - len(values)}
    if values.type.id in DTYPES and len(values):
        # Sorting takes far less memory than a hash table does.
        ordered = np.sort(to_numpy(values))
        distinct = 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
        summary |= {"type": "number", "min": ordered.item(0), "max": ordered.item(-1)}
    else:
        distinct = len(values.unique())
        summary["type"] = "boolean" if values.type == pa.bool_() else "text"
    if distinct <= _MOST_VALUES:
        summary["values"] = _commonest(written, values)
    return summary | {"distinct": distinct}


def _summarise_names(names: Names) -> dict[str, Any]:
    """By their codes, for one long text may stand in a million rows."""
    codes, distinct = names.factorized
    counts = np.bincount(codes, minlength=distinct.size)
    is_blank = to_numpy(is_empty(distinct.texts))
    present = np.flatnonzero(~is_blank)
    summary = {"type": "text", "distinct": present.size, "empty": int(counts[is_blank].sum())}
    if present.size <= _MOST_VALUES:
        commonest = present[np.argsort(-counts[present], kind="stable")].tolist()
        summary["values"] = [name_at(distinct, at)[:_LONGEST_VALUE] for at in commonest]
    return summary


def _present_values(cells: Cells, notation: Notation) -> tuple[Cells, Cells]:
    """The cells that hold a value: as they are written, and as what they mean."""
    if cells.type != pa.string():
        is_float = pa.types.is_floating(cells.type)
        present = _except(cells, cells.is_nan()) if is_float else cells
        return present, present
    if not notation.is_all_text:
        texts = _without(cells, "^$")
        return texts, texts
    texts = pc.utf8_trim(cells, SPACES)
    known = _without(texts, f"(?i:^$|^[-+]?nan$)|{MISSING}")
    # A leading zero makes a code, such as 007, of what would be a number.
    values = None if not len(known) or any_match(known, r"^0\d") else parsed(known, notation)
    if values is not None:
        return known, values
    texts = _without(texts, "^$")
    return texts, texts


def _without(texts: Cells, pattern: str) -> Cells:
    return _except(texts, pc.match_substring_regex(texts, pattern))


def _except(cells: Cells, is_dropped: Cells) -> Cells:
    return cells.filter(pc.invert(is_dropped)) if pc.any(is_dropped).as_py() else cells


def _commonest(written: Cells, values: Cells) -> list[str]:
    """Each value, in the first spelling that the file has for it."""
    # Adding 0 makes one value of 0 and −0.
    keys = pc.add(values.cast(pa.float64()), 0.0) if pa.types.is_floating(values.type) else values
    found = sorted(pc.value_counts(keys).to_pylist(), key=itemgetter("counts"), reverse=True)
    firsts = (pc.index(keys, each["values"]).as_py() for each in found)
    return [name_of(written[first].as_py())[:_LONGEST_VALUE] for first in firsts]
