"""The reports and drift, beside the same figures from pandas, scikit-learn and SciPy."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from benchmarks import tasks
from benchmarks.calls import Task
from benchmarks.cases.case import Case, Figures, Maker
from benchmarks.peers import pandas_report

GROUPS = 20
PEER = "pandas, SciPy and scikit-learn"


def _report(task: Task, script: Callable[..., Figures]) -> Case:
    frame = pd.DataFrame(task.arrays)
    if "groups" in frame:
        frame["groups"] = frame["groups"].astype("category")  # pandas groups these fastest.
    return Case(task, PEER, partial(script, frame, *task.models))


def _members(size: int, groups: int = GROUPS) -> np.ndarray:
    return tasks.random(3).permutation(size) % min(groups, size // 20)


def _binary(size: int) -> Case:
    task = tasks.predictions(size, GROUPS).with_arrays(groups=_members(size))
    return _report(task, pandas_report.binary)


def _regression(size: int) -> Case:
    labels, rng = tasks.logits(size), tasks.random(1)
    models = {"old": rng.normal(labels), "new": rng.normal(labels, 0.99)}
    arrays = {"labels": labels, "groups": _members(size), **models}
    task = Task("evaluations/regression", arrays, models=dict.fromkeys(models, "predictions"))
    return _report(task, pandas_report.regression)


def _categorical(size: int) -> Case:
    labels, logits = tasks.categorical(size // 4, 4).arrays.values()
    arrays = {"labels": labels, "model": special.softmax(logits, axis=1)}
    task = Task("evaluations/categorical", arrays, models={"model": "probabilities"})
    script = partial(pandas_report.categorical, *arrays.values())
    return Case(task, PEER, script)


def _text(kind: str, field: str, size: int) -> Case:
    rng = tasks.random()
    models = {"old": -rng.gamma(2, size=size), "new": -rng.gamma(1.9, size=size)}
    arrays = {"bytes": rng.integers(1, 9, size), **models}
    if kind == "tokens":
        arrays["groups"] = np.sort(_members(size))
    task = Task(f"evaluations/{kind}", arrays, models=dict.fromkeys(models, field))
    return _report(task, getattr(pandas_report, kind))


def _completions(size: int) -> Case:
    """A token has about ten fields, so there are a tenth as many."""
    chances = special.log_softmax(tasks.logits(size // 10, 3), axis=1).tolist()
    listed = [
        [{"token": chr(97 + k), "logprob": x, "bytes": [97 + k]} for k, x in enumerate(row[:2])]
        for row in chances
    ]
    tokens = [{**top[0], "top_logprobs": top} for top in listed]
    choices = [{"logprobs": {"content": tokens[at::5]}} for at in range(5)]

    def theirs() -> Figures:
        scores = [x["logprob"] for choice in choices for x in choice["logprobs"]["content"]]
        return {"models": {"model": {"cost": -np.mean(scores)}}}

    task = Task("evaluations/completions", {}, {"models": {"model": {"choices": choices}}})
    return Case(task, "", theirs)


def _merge(size: int) -> Case:
    whole = _binary(size)
    shards = [
        whole.task.with_arrays(**{name: x[at::4] for name, x in whole.task.arrays.items()})
        for at in range(4)
    ]
    states = [shard.with_options(partial=True).bound()()["state"] for shard in shards]
    task = Task("evaluations/merge", {}, {"states": states})
    return Case(task, "", lambda: {"comparisons": whole.theirs()["comparisons"]})


def _drift(size: int) -> Case:
    weeks = _members(size, 10)
    arrays = {"values": tasks.logits(size) + weeks / 100, "groups": weeks}
    task = Task("information/drift", arrays, {"reference": "0"})
    return _report(task, pandas_report.drift)


def _describe(size: int) -> Case:
    arrays = {"labels": _members(size), "scores": tasks.logits(size)}
    frame = pd.DataFrame(arrays)

    def theirs() -> Figures:
        summary = frame.agg(["min", "max"]).T.assign(empty=frame.isna().sum())
        summary["distinct"] = frame.nunique()
        frame["labels"].value_counts()  # lossd lists the values of a column that has few.
        return {"columns": summary.to_dict("records")}

    return Case(Task("files/describe", arrays), "pandas", theirs)


CASES: dict[str, Maker] = {
    "binary report": _binary,
    "categorical report": _categorical,
    "regression report": _regression,
    "tokens report": partial(_text, "tokens", "log_probabilities"),
    "documents report": partial(_text, "documents", "log_likelihoods"),
    "completions report": _completions,
    "merged report": _merge,
    "drift": _drift,
    "describe": _describe,
}
