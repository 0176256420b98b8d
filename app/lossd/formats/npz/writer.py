"""Write an answer as an .npz file that loads without pickle."""

from collections.abc import Mapping
from typing import Any
from zipfile import ZipFile

import numpy as np

from lossd.formats.answers import ChunkSink, split_answer
from lossd.formats.document import Chunk


def write_npz(answer: Mapping[str, Any]) -> list[Chunk]:
    arrays, summary = split_answer(answer)
    scalars = {name: value for name, value in answer.items() if np.isscalar(value)}
    sink: Any = ChunkSink()
    with ZipFile(sink, "w") as archive:
        for name, value in {**arrays, **scalars, "summary": summary.decode()}.items():
            array = np.asarray(value, order="C")
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                header = np.lib.format.header_data_from_array_1_0(array)
                np.lib.format.write_array_header_1_0(member, header)
                member.write(array.reshape(-1).view(np.uint8).data)
    return list(sink.chunks)
