"""The report on a model and its quantised copy from their logits, beside PyTorch in float64."""

import json
import struct
import tracemalloc
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import torch

import lossd
from benchmarks import formats
from benchmarks.calls import Call, check_agreement
from benchmarks.plan import Plan
from benchmarks.report import Row, Table, at_least, figure, megabytes, milliseconds
from benchmarks.servers import LOSSD, running
from benchmarks.timing import in_process, medians, over_http

Tensors = dict[str, torch.Tensor]

TOKENS = 256
CASES = [("bfloat16", 128_256), ("float16", 128_256), ("float32", 128_256), ("bfloat16", 32_000)]
# The largest case holds 66 million numbers in 263 MB, which is past the default limits.
ROOMY = replace(
    LOSSD, command="lossd serve --max-numbers 70000000 --max-body-bytes 268435456 --port"
)

_SAFETENSORS_TYPES = {
    torch.bfloat16: "BF16",
    torch.float16: "F16",
    torch.float32: "F32",
    torch.int64: "I64",
}


def run(plan: Plan) -> Iterator[Table]:
    torch.set_num_threads(1)
    yield Table(
        "Language models",
        f"Two models' logits for {TOKENS} tokens, on one thread. PyTorch finds both losses, KL and "
        "the top tokens in float64 a row at a time, which is faster than all at once. lossd also "
        "checks its input and writes the whole report. Over HTTP the body is safetensors, and the "
        "memory that the server adds includes it.",
        [
            {"Logits": case, **_cells(plan, _logits(getattr(torch, dtype), vocabulary))}
            for dtype, vocabulary in CASES
            if plan.begins(case := f"{dtype}, {TOKENS} × {vocabulary:,}")
        ],
    )


def _logits(dtype: torch.dtype, vocabulary: int, tokens: int = TOKENS) -> Tensors:
    """The noise gives a KL of about 0.02, as a good 4-bit quantisation has."""
    torch.manual_seed(0)
    base = 3 * torch.randn(tokens, vocabulary)
    quantised = base + 0.2 * torch.randn(tokens, vocabulary)
    labels = torch.randint(vocabulary, (tokens,))
    return {"labels": labels, "base": base.to(dtype), "quantised": quantised.to(dtype)}


def _cells(plan: Plan, tensors: Tensors) -> Row:
    ours = partial(lossd.evaluations.tokens, tensors, logits=["base", "quantised"])
    expected, call = _pytorch(tensors), _as_safetensors(tensors)
    check_agreement("PyTorch", expected, _figures(ours()))
    tracemalloc.start()
    ours()
    added = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with running(ROOMY) as server:
        # What the first request imports is not the large one's doing.
        server.send(_as_safetensors(_logits(tensors["base"].dtype, 8, 32)))
        before = server.memory()
        check_agreement("PyTorch", expected, _figures(formats.read(server.send(call))))
        added_to_server = server.memory(peak=True) - before
        timers = {
            "PyTorch": in_process(partial(_pytorch, tensors)),
            "lossd": in_process(ours),
            "Over HTTP": over_http(server, call),
        }
        seconds = medians(plan, timers)
    return {
        **{name: milliseconds(each) for name, each in seconds.items()},
        "Added memory": megabytes(added),
        "Added over HTTP": megabytes(added_to_server),
        "Ratio over HTTP": figure(seconds["PyTorch"] / seconds["Over HTTP"], "×"),
        **at_least(seconds["PyTorch"] / seconds["lossd"], 1.5),
    }


def _pytorch(tensors: Tensors) -> dict[str, float]:
    rows = []
    for label, base, quantised in zip(*tensors.values(), strict=True):
        log_p, log_q = (row.log_softmax(0, dtype=torch.float64) for row in (base, quantised))
        losses = -log_p[label].item(), -log_q[label].item()
        # NumPy's argmax is several times faster than PyTorch's.
        same_top = log_p.numpy().argmax() == log_q.numpy().argmax()
        gaps = log_q.sub_(log_p)
        rows.append((*losses, -log_p.exp_().dot(gaps).item(), float(same_top)))
    means = torch.tensor(rows, dtype=torch.float64).mean(0).tolist()
    return dict(zip(["base", "quantised", "kl", "same_top"], means, strict=True))


def _figures(report: Mapping[str, Any]) -> dict[str, float]:
    divergence = report["models"]["quantised"]["divergence"]
    costs = {name: model["cost"] for name, model in report["models"].items()}
    return costs | {name: divergence[name]["mean"] for name in ("kl", "same_top")}


def _as_safetensors(tensors: Tensors) -> Call:
    header, offset = {}, 0
    for name, tensor in tensors.items():
        dtype, offsets = _SAFETENSORS_TYPES[tensor.dtype], [offset, offset + tensor.nbytes]
        header[name] = {"dtype": dtype, "shape": tensor.shape, "data_offsets": offsets}
        offset += tensor.nbytes
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    data = [tensor.view(torch.uint8).numpy() for tensor in tensors.values()]
    return Call(
        "/v1/evaluations/tokens?logits=base&logits=quantised",
        b"".join([struct.pack("<Q", len(text)), text, *data]),
        {"Content-Type": "application/x-safetensors"},
    )
