"""Arrays pair by position. Where their own names say otherwise, that would be silently wrong."""

from collections.abc import Sequence
from typing import Any

from lossd.errors import InvalidError
from lossd.formats.binding.patterns import order_like
from lossd.formats.source import listed
from lossd.inputs.names import folded, name_of
from lossd.library.arrays import is_instance, to_python


class Axes:
    """The names of the rows and columns of one call's arrays, as far as they have any."""

    def __init__(self, classes: Any, positive: Any) -> None:
        self._classes, self._positive = classes, positive
        self._index: Any = None
        self._columns: list[str] = []

    def checked(self, array: Any, *, is_scores: bool) -> Any:
        """The array. Of two columns of scores, one that is named after the positive goes last."""
        if is_instance(array, "pandas", "Series", "DataFrame") and _has_names(array.index):
            self._check_rows(array.index)
        is_frame = any(is_instance(array, each, "DataFrame") for each in ("pandas", "polars"))
        if not (is_frame and _has_names(array.columns)):
            return array
        names = [*map(name_of, array.columns)]
        if is_scores and len(names) == 2 and self._positive is not None:
            is_first = folded(names[0]) == folded(name_of(to_python(self._positive)))
            if is_first:
                return array[[*array.columns][::-1]]
        self._check_columns(names)
        return array

    def _check_rows(self, index: Any) -> None:
        first = self._index = index if self._index is None else self._index
        is_alike = (len(first), first.nlevels) == (len(index), index.nlevels)
        if is_alike and not first.equals(index) and index.is_unique and index.isin(first).all():
            raise InvalidError(
                "has the index of an array before it, but in another order, and rows pair by "
                "position; align it with .reindex(), or drop the index with .to_numpy()"
            )

    def _check_columns(self, names: list[str]) -> None:
        self._columns = self._columns or names
        classes = to_python(self._classes)
        orders = {"a frame before it": self._columns}
        if isinstance(classes, list):
            orders["`classes`"] = [*map(name_of, classes)]
        for other, wanted in orders.items():
            if (order := order_like(names, wanted)) and order != sorted(order):
                raise InvalidError(
                    f"has the columns {listed(names, 8)}, but {other} has {listed(wanted, 8)}; "
                    "put them in the same order"
                )


def _has_names(axis: Sequence[Any]) -> bool:
    """pandas counts from 0 where nobody gave any."""
    return not is_instance(axis, "pandas", "RangeIndex")
