"""Tables in each format, as other programs write them, and calls that send them."""

import io
import json

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import safetensors.numpy

from lossd.formats.registry import ARROW, CSV, JSON_LINES, NPZ, PARQUET

BINARY = "losses/binary-cross-entropy"
CATEGORICAL = "losses/categorical-cross-entropy"
DESCRIBE = "files/describe"


def as_csv(columns):
    sink = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(columns), sink)
    return sink.getvalue()


def as_jsonl(columns):
    return "".join(json.dumps(row) + "\n" for row in pa.table(columns).to_pylist()).encode()


def as_parquet(columns, **options):
    sink = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), sink, **options)
    return sink.getvalue()


def as_arrow(columns, batch_rows=None, new_writer=pa.ipc.new_stream, **options):
    table, sink = pa.table(columns), io.BytesIO()
    with new_writer(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, batch_rows)
    return sink.getvalue()


def as_npz(arrays, save=np.savez):
    sink = io.BytesIO()
    save(sink, **arrays)
    return sink.getvalue()


def as_safetensors(arrays):
    return safetensors.numpy.save({name: np.asarray(array) for name, array in arrays.items()})


def as_workbook(rows, **other_sheets):
    workbook, sink = openpyxl.Workbook(), io.BytesIO()
    for name, sheet_rows in {"Sheet": rows, **other_sheets}.items():
        sheet = workbook[name] if name in workbook else workbook.create_sheet(name)
        for row in sheet_rows:
            sheet.append(row)
    workbook.save(sink)
    return sink.getvalue()


TABLES = {CSV: as_csv, JSON_LINES: as_jsonl, PARQUET: as_parquet, ARROW: as_arrow}
FORMATS = {**TABLES, NPZ: as_npz}


def send(client, path, body, query="", media_type=CSV, accept="*/*"):
    headers = {"Content-Type": media_type, "Accept": accept}
    return client.post(f"/v1/{path}?{query}", content=body, headers=headers)
