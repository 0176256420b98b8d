"""Give a client each family's functions. `families.pyi` tells editors what they are."""

from types import SimpleNamespace
from typing import Any

from lossd.library.families import FAMILIES
from lossd.library.functions import functions_of


class Families:
    def __getattr__(self, name: str) -> Any:
        if name not in FAMILIES:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        vars(self)[name] = SimpleNamespace(**functions_of(FAMILIES[name].values(), self._function))
        return vars(self)[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *FAMILIES})


AsyncFamilies = Families
