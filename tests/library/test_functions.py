"""Every operation is a function, which explains itself to `help`, editors and mypy."""

import doctest
import inspect
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import lossd
from lossd.library.signatures import keywords as keywords_of
from lossd.operations.catalogue import OPERATIONS
from scripts.stubs import stubs
from tests.library.samples import function_of, refused
from tests.support import ROOT

every_operation = pytest.mark.parametrize("operation", OPERATIONS, ids=lambda each: each.path)


@every_operation
def test_the_docstring_has_every_field_and_an_example_that_runs(operation):
    function = function_of(operation)
    parameters = inspect.signature(function).parameters
    assert parameters.keys() >= operation.json_fields().keys()
    assert all(f"\n{name} : " in function.__doc__ for name in parameters)
    scope = {"lossd": lossd}
    for example in doctest.DocTestParser().get_examples(function.__doc__):
        exec(example.source, scope)
    assert scope["answer"]["count"] > 0


def test_the_packages_own_example():
    assert doctest.testmod(lossd) == (0, 2)


def test_functions_and_refusals_can_go_to_other_processes():
    assert pickle.loads(pickle.dumps(lossd.losses.huber)) is lossd.losses.huber
    error = refused(lossd.losses.huber, labels=[1])
    assert pickle.loads(pickle.dumps(error)).errors == error.errors


@pytest.mark.parametrize(
    "operation", [each for each in OPERATIONS if each.json_fields()], ids=lambda each: each.path
)
def test_inputs_are_neither_changed_nor_aliased(operation):
    inputs = []

    def frozen(name, value):
        if isinstance(value, dict):
            return {key: frozen(key, item) for key, item in value.items()}
        try:
            array = np.array(value)
        except ValueError:
            return value
        if not array.ndim or array.dtype.kind not in "if":
            return value
        inputs.append(array.astype(float))
        inputs[-1].flags.writeable = False
        return inputs[-1]

    fields = operation.json_fields()
    keywords = {
        name: value if fields[name].kind.name == "SAVED" else frozen(name, value)
        for name, value in operation.example.items()
    }
    if "include" in fields and "q_logits" not in fields:
        (outputs,) = (each for each in keywords_of(operation) if each.name == "include")
        keywords["include"] = outputs.choices
    arrays = [x for x in function_of(operation)(**keywords).values() if type(x) is np.ndarray]
    assert not any(np.shares_memory(array, given) for array in arrays for given in inputs)


def test_the_stubs_are_up_to_date():
    for path, text in stubs().items():
        assert path.read_text(encoding="utf-8") == text, "run `make stubs`"


PROGRAM = """\
import numpy as np
import lossd
from lossd.losses import huber

async def main(client: lossd.Client, other: lossd.AsyncClient) -> None:
    huber(labels=[1], predictions=np.ones(1), delta=2, include=["losses"])["cost"]
    client.evaluations.binary("a.csv", labels="y", probabilities=["a", "b"])["models"]
    (await other.losses.huber(labels=[1], predictions=[2], delta=2))["cost"]
    huber(lables=[1])  # wrong
    client.losses.huber(lables=[1])  # wrong
    await other.losses.huber(lables=[1])  # wrong
    lossd.information.entropy(p=[1], unit="bytes")  # wrong
    client.losses.hubber()  # wrong
    other.losses.huber()["cost"]  # wrong
"""


def test_mypy_rejects_a_misspelt_keyword(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    options = ["--follow-imports=silent", f"--cache-dir={ROOT / '.mypy_cache/user'}"]
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", *options, "program.py"],
        cwd=tmp_path,
        env={**os.environ, "MYPYPATH": str(ROOT / "app")},
        capture_output=True,
        text=True,
    )
    found = {int(line.split(":")[1]) for line in result.stdout.splitlines() if ": error:" in line}
    wrong = {at for at, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert found == wrong, result.stdout + result.stderr
