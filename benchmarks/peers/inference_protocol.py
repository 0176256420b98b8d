"""The client's side of the Open Inference Protocol, which MLServer and Triton speak."""

import numpy as np
import orjson

from benchmarks.calls import Call, Reply, Task

DATATYPES = {"int64": "INT64", "float64": "FP64"}
HEADER_LENGTH = "Inference-Header-Content-Length"


def as_json(task: Task) -> Call:
    inputs = [_tensor(name, array, data=array.ravel()) for name, array in task.arrays.items()]
    body = orjson.dumps({"inputs": inputs}, option=orjson.OPT_SERIALIZE_NUMPY)
    return Call(_path(task), body, {"Content-Type": "application/json"})


def as_binary(task: Task) -> Call:
    inputs = [
        _tensor(name, array, parameters={"binary_data_size": array.nbytes})
        for name, array in task.arrays.items()
    ]
    header = orjson.dumps({"inputs": inputs, "parameters": {"binary_data_output": True}})
    body = b"".join([header, *(array.tobytes() for array in task.arrays.values())])
    headers = {"Content-Type": "application/octet-stream", HEADER_LENGTH: str(len(header))}
    return Call(_path(task), body, headers)


def read(reply: Reply) -> dict[str, np.ndarray]:
    """The outputs by name, flattened."""
    offset = int(reply.headers.get(HEADER_LENGTH, len(reply.body)))
    outputs = {}
    for tensor in orjson.loads(reply.body[:offset])["outputs"]:
        if "data" in tensor:
            outputs[tensor["name"]] = np.array(tensor["data"])
        else:
            size = tensor["parameters"]["binary_data_size"]
            outputs[tensor["name"]] = np.frombuffer(reply.body[offset : offset + size])
            offset += size
    return outputs


def _tensor(name: str, array: np.ndarray, **content: object) -> dict[str, object]:
    return {"name": name, "shape": array.shape, "datatype": DATATYPES[array.dtype.name], **content}


def _path(task: Task) -> str:
    return f"/v2/models/{task.name}/infer"
