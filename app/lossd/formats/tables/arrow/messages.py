"""An Arrow body as a table whose buffers are of the right sizes, and within the limits."""

import pyarrow as pa

from lossd.formats.document import Body
from lossd.formats.tables.arrow.framing import FILE_MAGIC, check_messages
from lossd.formats.tables.integrity import refusing_faults
from lossd.limits import Limits

FORMAT = "Arrow IPC"

_OPTIONS = pa.ipc.IpcReadOptions(use_threads=False)


def read_table(body: Body, limits: Limits) -> pa.Table:
    open_body = pa.ipc.open_file if body.startswith(FILE_MAGIC) else pa.ipc.open_stream
    with refusing_faults(FORMAT):
        check_messages(body, limits)
        table = open_body(pa.py_buffer(body), options=_OPTIONS).read_all()
        table.validate()
        # A name is decoded, and may fail to be, only when it is asked for.
        table.schema.names  # noqa: B018
    return table
