"""A report as one HTML file, which opens with no server and no network.

The file holds the report page's own modules, so both draw a report alike. The command imports this
module, so it must not load the web framework.
"""

import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from string import Template, punctuation
from typing import Any
from urllib.parse import quote

from lossd.formats.json.writer import dumps

_WEB = Path(__file__).with_name("web")
_ENTRY, _PLOTLY = "saved/main.js", "plotly.min.js"
_STYLES = ("base", "layout", "report", "tables")
_IMPORT = re.compile(r'(?<=")\.\.?/[\w./]+\.js(?=")')
# The other signs mean something in a URL, in a JSON string or to the HTML parser.
_UNESCAPED = " " + re.sub(r'[%#"\\<]', "", punctuation)


def saved_report(
    report: Mapping[str, Any], sources: Sequence[str], positive_label: str | None = None
) -> str:
    """The file for an evaluation's answer. `sources` are the files that it was made from."""
    contents = {
        "answer": json.loads(dumps(report)),
        "order": [*report["models"]],
        "source": ", ".join(Path(source).name for source in sources),
        "positiveLabel": positive_label,
    }
    return blank_report().replace("<!--contents-->", json.dumps(contents).replace("<", r"\u003c"))


@cache
def blank_report() -> str:
    """The file without its report, which the page's Save fills in as `saved_report` does."""
    imports = {f"lossd/{name}": _data_url(source) for name, source in _modules(_ENTRY).items()}
    return Template(_read("saved/template.html")).substitute(
        icon=quote(_read("icon.svg")),
        styles="\n".join(_read(f"styles/{name}.css") for name in _STYLES),
        import_map=json.dumps({"imports": imports}, indent=0),
    )


def _modules(name: str) -> dict[str, str]:
    """A module and all that it imports. A data URL has no folder, so they import by full name."""
    if name == _PLOTLY:
        installed = distribution("plotly").locate_file(f"plotly/package_data/{name}")
        return {name: Path(str(installed)).read_text(encoding="utf-8")}
    modules: dict[str, str] = {}

    def include(relative: re.Match[str]) -> str:
        imported = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative[0]))
        modules.update(_modules(imported))
        return f"lossd/{imported}"

    modules[name] = _IMPORT.sub(include, _read(name))
    return modules


def _data_url(source: str) -> str:
    return f"data:text/javascript,{quote(source, _UNESCAPED)}"


def _read(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")
