"""Answer a call in this process."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lossd.errors import InvalidError, UnsupportedError
from lossd.formats.binding.binder import bind
from lossd.formats.document import Document
from lossd.formats.files import read_file
from lossd.inputs.roles import Fields
from lossd.library.frames import as_frame
from lossd.library.keywords import select
from lossd.limits import UNLIMITED
from lossd.operations.operation import Operation
from lossd.operations.refusals import located
from lossd.operations.run import run


@np.errstate(all="ignore")
def answer(
    operation: type[Operation], fields: Fields, table: Any, keywords: Mapping[str, Any]
) -> dict[str, Any]:
    try:
        selection = select(keywords, fields, table is not None)
        if table is None:
            document = Document(dict(selection.options))
        elif isinstance(table, str | os.PathLike):
            document = read_file(Path(table), selection, operation.file_fields())
        elif frame := as_frame(table):
            document = bind(frame, selection, operation.file_fields(), UNLIMITED)
        else:
            raise UnsupportedError(f"A {type(table).__name__} is not a table.")
    except InvalidError as error:
        raise located(error) from None
    return dict(run(operation, *document))
