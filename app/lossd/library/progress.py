"""A progress bar, on a terminal only."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from tqdm import tqdm


@contextmanager
def progress(parts: Iterable[Any]) -> Iterator[Callable[[int], object]]:
    """A function to call with the bytes of files that were read, or else with 1 for each batch."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda _: None
        return

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # Otherwise a thread outlives the call.

    if isinstance(parts, list) and all(isinstance(part, Path) for part in parts):
        size = sum(part.stat().st_size for part in parts if part.exists())
        with Bar(total=size, unit="B", unit_scale=True, leave=False) as bar:
            yield bar.update
    else:
        with Bar(total=len(parts) if isinstance(parts, list) else None, leave=False) as bar:
            yield lambda _: bar.update()
