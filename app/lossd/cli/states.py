"""The states that `--partial` printed, read back for `lossd evaluate merge`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lossd.errors import Error
from lossd.library.paths import files_at, saved_at


def saved_states(places: Sequence[str]) -> Iterator[tuple[Path, str]]:
    """Each state, with its file."""
    for path in (*files_at(place) for place in places):
        for answer in saved_at(path):
            if not (isinstance(answer, dict) and isinstance(answer.get("state"), str)):
                raise Error(f"{path}: It holds no state. Save what --partial prints.")
            yield path, answer["state"]
