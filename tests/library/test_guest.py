"""In another program's process, lossd loads little and changes nothing."""

import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lossd
from tests.library.samples import COLUMNS, assert_same, parts, predictions

HEAVY = {"fastapi", "uvicorn", "pyarrow", "scipy", "httpx", "pandas", "polars", "torch", "dask"}


def output_of(program, *arguments):
    command = [sys.executable, "-W", "error", "-c", program, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize(
    ("program", "unwanted"),
    [
        ("import lossd", {*HEAVY, "numpy", "pydantic"}),
        ("import lossd; lossd.losses.binary_cross_entropy(labels=[1], logits=[2])", HEAVY),
    ],
)
def test_only_what_is_needed_is_loaded(program, unwanted):
    loaded = set(output_of(f"{program}; import sys; print(*sys.modules)").split())
    assert "lossd" in loaded
    assert not loaded & unwanted


HOST = """
import os, signal, sys, threading, warnings
import numpy as np, pyarrow as pa, scipy.special, scipy.stats, pandas

def state():
    return (
        pa.cpu_count(), pa.io_thread_count(), pa.default_memory_pool().backend_name, np.geterr(),
        dict(os.environ), list(sys.meta_path), threading.active_count(), sys.getswitchinterval(),
        signal.getsignal(signal.SIGINT), np.random.get_state()[1].tolist(),
    )

pa.set_cpu_count(3)
np.seterr(all="raise")
before = state()
import lossd
report = lossd.evaluations.binary(sys.argv[1], labels="y", probabilities=["old", "new"])
loss = lossd.losses.binary_cross_entropy(labels=[1, 0], logits=[800, 800], weights=[1e-300, 1])
assert state() == before
print(report["count"], loss["cost"])
"""


def test_the_hosts_settings_are_kept(tmp_path):
    first, second = parts(predictions(), 300)
    first.to_csv(tmp_path / "a.csv")
    second.to_parquet(tmp_path / "b.parquet")
    assert output_of(HOST, tmp_path) == "600 800.0\n"


def test_a_host_that_raises_on_underflow_is_answered():
    tiny = {"labels": [1, 0, 1], "logits": [800, -800, 1e-200], "weights": [1e-300, 1, 1e-10]}
    expected = lossd.evaluations.binary(**tiny)
    with np.errstate(all="raise"):
        assert_same(lossd.evaluations.binary(**tiny), expected)
        assert_same(lossd.evaluations.binary(iter([tiny]))["models"], expected["models"], 1e-9)


def test_calls_from_many_threads_get_their_own_answers():
    frames = [predictions(3_000, seed) for seed in range(8)]

    def answers(frame):
        lists = {"labels": [*frame.y[1:], None], "probabilities": frame.old.tolist()}
        loss = lossd.losses.binary_cross_entropy(**lists, skip_unlabelled=True)
        return loss, lossd.evaluations.binary(frame, **COLUMNS)

    with ThreadPoolExecutor(8) as pool:
        assert_same(list(pool.map(answers, frames * 2)), list(map(answers, frames)) * 2)


FAULTS = """
import resource, numpy as np, lossd
labels, logits = np.arange(60_000) % 2, np.ones(60_000)
for _ in range(3):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    lossd.losses.binary_cross_entropy(labels=labels, logits=logits)
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators differ")
def test_a_new_process_reuses_the_memory_of_its_last_call():
    pages_of_one_array = 60_000 * 8 // 4096
    assert int(output_of(FAULTS)) < pages_of_one_array
