"""Write the stubs that tell editors and mypy of the functions that lossd makes as it loads."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from lossd.library.families import FAMILIES
from lossd.library.signatures import explanation, signature

PACKAGE = Path(__file__).parent.parent / "app" / "lossd"

_NOTICE = "# Written by `make stubs`.\n# ruff: noqa\n# fmt: off\n"
_WIDTH = 100
_IMPORTS = {
    "collections.abc": ["Iterable", "Mapping"],
    "typing": ["Any", "Literal"],
    "lossd.library.arrays": ["ArrayLike"],
}
_CLIENTS = """\
from collections.abc import Callable, Coroutine
from typing import Any

import lossd

def _awaited[**P, R](function: Callable[P, R]) -> staticmethod[P, Coroutine[Any, Any, R]]: ...
"""


def stubs() -> dict[Path, str]:
    families = {PACKAGE / f"{family}.pyi": _family(family) for family in FAMILIES}
    return families | {PACKAGE / "client/families.pyi": "\n".join([*_clients(), ""])}


def _family(family: str) -> str:
    functions = "\n\n".join(_function(family, name) for name in FAMILIES[family])
    used = {node.id for node in ast.walk(ast.parse(functions)) if isinstance(node, ast.Name)}
    imports = [
        f"from {module} import {', '.join(name for name in names if name in used)}\n"
        for module, names in _IMPORTS.items()
        if used.intersection(names)
    ]
    summary = inspect.getdoc(import_module(f"lossd.{family}"))
    return f'{_NOTICE}"""{summary}"""\n\n{"".join(imports)}\n{functions}\n'


def _function(family: str, name: str) -> str:
    operation = FAMILIES[family][name]
    _, *keywords = signature(operation).parameters.values()
    # A line may break only between two parameters.
    words = ["table: Any = None,", "/,", "*,", *(f"{keyword}," for keyword in keywords)]
    line = " ".join(word.replace(" ", "\N{NO-BREAK SPACE}") for word in words)
    parameters = textwrap.fill(line, _WIDTH - 4, break_long_words=False, break_on_hyphens=False)
    docstring = explanation(operation).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return "\n".join(
        [
            f"def {name}(",
            textwrap.indent(parameters.replace("\N{NO-BREAK SPACE}", " "), "    "),
            f") -> {signature(operation).return_annotation}:",
            textwrap.indent(f'"""{docstring}\n"""', "    "),
        ]
    )


def _clients() -> Iterator[str]:
    yield _NOTICE + _CLIENTS
    for client, wrapper in (("Families", "staticmethod"), ("AsyncFamilies", "_awaited")):
        yield f"class {client}:"
        for family, operations in FAMILIES.items():
            yield f"    class {family}:"
            yield from (f"        {name} = {wrapper}(lossd.{family}.{name})" for name in operations)


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text, encoding="utf-8")
