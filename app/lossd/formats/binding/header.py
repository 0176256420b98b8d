"""Find a file's columns by name or by pattern, forgiving case and spacing."""

from collections.abc import Container, Sequence

from lossd.errors import InvalidError, quote
from lossd.formats.source import is_unnamed, listed
from lossd.inputs.names import folded


class Header:
    __slots__ = ("_alike", "names", "noun")

    def __init__(self, names: Sequence[str], noun: str) -> None:
        self.names, self.noun = names, noun
        self._alike: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self._alike.setdefault(folded(name), []).append(position)

    def find(self, name: str, field: str) -> int | None:
        """The position of the column of this name, or else of the one that is spelled like it."""
        # A header's opening `#` is dropped as a comment mark, but may be meant as part of a name.
        alike = self._alike.get(folded(name)) or self._alike.get(folded(name.removeprefix("#")))
        if alike is None:
            return None
        if len(alike) > 1:
            alike = [position for position in alike if self.names[position] == name] or alike
        if len(alike) > 1:
            raise self._repeated(name, field)
        return alike[0]

    def require(self, name: str, field: str) -> int:
        position = self.find(name, field)
        if position is None:
            raise InvalidError(self.lacks(name), field)
        return position

    def match(self, pattern: str, taken: Container[int], field: str) -> dict[str, int]:
        """The columns that fit a pattern and are not taken, by what `*` stands for in each."""
        prefix, suffix = pattern.split("*")
        fits = [
            (name[len(prefix) : len(name) - len(suffix)], position)
            for position, name in enumerate(map(str.strip, self.names))
            if position not in taken and _fits(name, prefix, suffix)
        ]
        if len(dict(fits)) < len(fits):
            # Case may be all that tells two sets of columns apart.
            fits = [fit for fit in fits if self.names[fit[1]] == prefix + fit[0] + suffix] or fits
        stems: dict[str, int] = {}
        for stem, position in fits:
            if stems.setdefault(stem, position) != position:
                raise self._repeated(self.names[position], field)
        if not stems:
            detail = f"no {self.noun} that is still free fits {quote(pattern)}; {self.listing()}"
            raise InvalidError(detail, field)
        return stems

    def lacks(self, name: str) -> str:
        return f"no {self.noun} is named {quote(name)} ({self.listing()})"

    def listing(self) -> str:
        names = listed(self.names) or "none"
        hint = ", not all in UTF-8 (see `charset`)" if "\N{REPLACEMENT CHARACTER}" in names else ""
        return f"the file's {self.noun}s are {names}{hint}"

    def _repeated(self, name: str, field: str) -> InvalidError:
        return InvalidError(f"more than one {self.noun} is named {quote(name)}; rename one", field)


def _fits(name: str, prefix: str, suffix: str) -> bool:
    end = len(name) - len(suffix)
    if len(prefix) >= end or is_unnamed(name):
        return False
    if name.startswith(prefix) and name.endswith(suffix):
        return True
    return folded(f"{name[: len(prefix)]}*{name[end:]}") == folded(f"{prefix}*{suffix}")
