"""The Python blocks of the docs, to be run as they are written."""

import re
from types import SimpleNamespace

from tests.support import ROOT


def blocks(page):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(r"^```python\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def run(*scripts):
    """The names that these blocks define."""
    names = {}
    for script in scripts:
        exec(script, names)
    return SimpleNamespace(**names)
