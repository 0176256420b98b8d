"""A packed file is read in a child, whose troubles cost one request and no more."""

import io
import os
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil
import pyarrow as pa
import pytest

from lossd.errors import InvalidError, TooLargeError, UnreadableError
from lossd.formats.document import Selection
from lossd.formats.registry import ARROW, PARQUET, WORKBOOK
from lossd.inputs.flaws import settled
from lossd.inputs.roles import Kind, Role
from lossd.limits import UNLIMITED, Limits
from lossd.service.unpacking import parent
from tests.formats.files import as_arrow, as_parquet, as_workbook
from tests.support import answer, has_ended, wait_until

FIELDS = {"a": Role(Kind.NUMBERS)}
LIMITS = Limits(body_bytes=1_000_000, numbers=100_000, json_answer_numbers=0)
SOUND = as_parquet({"a": [1.5, 2.5]})


@pytest.fixture(autouse=True, scope="module")
def _end_children():
    yield
    while parent._idle:
        (child := parent._idle.pop()).process.kill()
        child.end()


def read(media_type, body, columns=()):
    values, _ = parent.read_in_child(media_type, body, Selection({}, columns), FIELDS, LIMITS)
    return values["a"]


def idle_child():
    assert read(PARQUET, SOUND).tolist() == [1.5, 2.5]
    return psutil.Process(parent._idle[-1].process.pid)


def test_refusals_and_flaws_come_back_whole():
    child = idle_child()
    with pytest.raises(InvalidError, match="no column is named 'b'") as refusal:
        read(PARQUET, SOUND, (("a", "b"),))
    assert refusal.value.path == ("a",)
    with pytest.raises(InvalidError, match="'x' is not a number"):
        settled(read(PARQUET, as_parquet({"a": ["1", "x"]})), None)
    assert idle_child() == child


@pytest.mark.parametrize("has_shared_memory", sorted({sys.platform == "linux", False}))
def test_arrays_larger_than_the_shared_window(monkeypatch, has_shared_memory):
    if not has_shared_memory:
        monkeypatch.setattr(parent, "_HAS_MEMORY_FILES", False)
    monkeypatch.setattr(parent, "_idle_child", parent._Child)
    numbers = np.random.default_rng(0).random(1_200_001)
    values, _ = parent.read_in_child(
        PARQUET, as_parquet({"a": numbers}), Selection({}), FIELDS, UNLIMITED
    )
    assert (values["a"] == numbers).all()
    window = parent._idle[-1]._channel._window
    assert (window is not None and any(window)) == has_shared_memory


def test_a_wide_csv_in_a_form_stays_under_the_cap(client):
    rows = [[f"c{at}" for at in range(1_000)], *[["0.123456789"] * 1_000] * 300]
    form = {"file": ("wide.csv", "\n".join(map(",".join, rows)))}
    described = answer(client.post("/v1/files/describe", files=form))
    assert (described["count"], described["column_count"]) == (300, 1_000)


def far_cell():
    """A sheet of two cells, between which there is room for ninety million."""
    sink = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(as_workbook([["a"], [1]]))) as old,
        zipfile.ZipFile(sink, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"A2"', b'"CL1000000"'))
    return sink.getvalue()


def test_a_file_that_unpacks_past_the_cap():
    with pytest.raises(TooLargeError, match="more memory"):
        read(WORKBOOK, far_cell())
    idle_child()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps an allocation")
def test_a_batch_past_the_limit_is_not_unpacked_at_all():
    child = idle_child()
    with pytest.raises(TooLargeError, match="more memory"):
        read(ARROW, as_arrow({"a": np.zeros(12_000_000)}, compression="zstd"))
    assert idle_child() == child


@pytest.fixture
def before_main(monkeypatch):
    """Has the next child run some code before it starts."""
    *start, script = parent._COMMAND
    monkeypatch.setattr(parent, "_idle", [])
    return lambda code: monkeypatch.setattr(
        parent, "_COMMAND", (*start, script.replace("main()", f"{code}; main()"))
    )


def test_a_child_that_cannot_start_is_not_blamed_on_the_file(before_main):
    before_main("raise SystemExit('no library')")
    with pytest.raises(RuntimeError, match=r"did not start.*no library"):
        read(PARQUET, SOUND)


def test_a_read_that_takes_too_long_is_stopped(before_main):
    before_main(
        "from lossd.service.unpacking import child; child._MOST_CPU_SECONDS = 0.2; "
        f"child.READERS = {{{PARQUET!r}: lambda *_: sum(1 for _ in range(10**9))}}"
    )
    with pytest.raises(TooLargeError, match="memory or time"):
        read(PARQUET, SOUND)


def test_the_cap_holds_where_the_system_has_none(before_main):
    before_main("import sys; sys.platform = 'darwin'")
    columns = {
        "a": pa.StructArray.from_arrays([np.zeros(10_000_000)] * 16, list("abcdefghijklmnop"))
    }
    with pytest.raises(TooLargeError, match="more memory"):
        read(ARROW, as_arrow(columns, compression="zstd"))


def test_a_crash_costs_one_request_and_holds_up_no_other():
    child = idle_child()
    child.suspend()
    with ThreadPoolExecutor(1) as pool:
        stuck = pool.submit(read, PARQUET, SOUND)
        wait_until(lambda: child.pid not in [each.process.pid for each in parent._idle])
        assert idle_child() != child
        child.kill()
        with pytest.raises(UnreadableError, match="crashed"):
            stuck.result()
    idle_child()


def test_a_child_that_died_while_idle_is_replaced():
    (child := idle_child()).kill()
    wait_until(lambda: parent._idle[-1].process.poll() is not None)
    assert idle_child() != child


def test_a_child_outlasts_the_signal_to_stop():
    child = idle_child()
    child.terminate()
    child.send_signal(signal.SIGINT)
    assert idle_child() == child


ORPHANING = """
import os
from lossd.service.unpacking.parent import _Child
child = _Child()
print(child.process.pid, flush=True)
# Another holder of its pipe keeps the child from seeing the end of its input, as being busy would.
if not os.fork():
    os.read(0, 1)
os._exit(0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_a_child_ends_with_its_parent():
    pipe = subprocess.PIPE
    with (
        subprocess.Popen([sys.executable, "-c", ORPHANING], stdin=pipe, stdout=pipe) as worker,
        suppress(psutil.NoSuchProcess),
    ):
        child = psutil.Process(int(worker.stdout.readline()))
        wait_until(lambda: has_ended(child), 20)
