"""Seeded requests. The same arguments always give the same numbers, at full precision."""

import numpy as np
from scipy.special import expit, softmax

from benchmarks.calls import Task

VOCABULARY = 50_257  # GPT-2's


def random(stream: int = 0) -> np.random.Generator:
    return np.random.default_rng(stream)


def logits(*shape: int, stream: int = 0) -> np.ndarray:
    return random(stream).normal(scale=3, size=shape)


def binary(records: int, name: str = "binary-cross-entropy") -> Task:
    scores = logits(records)
    labels = random(1).binomial(1, expit(scores))
    return Task(f"losses/{name}", {"labels": labels, "logits": scores})


def categorical(*shape: int) -> Task:
    labels = random(1).integers(shape[-1], size=shape[:-1])
    return Task("losses/categorical-cross-entropy", {"labels": labels, "logits": logits(*shape)})


def from_probabilities(task: Task) -> Task:
    """The same classifier, sent as probabilities."""
    scores = task.arrays["logits"]
    probabilities = expit(scores) if scores.ndim == 1 else softmax(scores, axis=-1)
    return task.with_arrays(logits=None, probabilities=probabilities)


def language_model(tokens: int) -> Task:
    """The cost alone of float32 logits over a whole vocabulary."""
    task = categorical(tokens, VOCABULARY).with_options(include=[])
    return task.with_arrays(logits=task.arrays["logits"].astype(np.float32))


def regression(records: int, name: str) -> Task:
    labels = logits(records)
    predictions = labels + random(1).normal(size=records)
    return Task(f"losses/{name}", {"labels": labels, "predictions": predictions})


def poisson(records: int) -> Task:
    rates = np.exp(logits(records) / 3)
    return Task("losses/poisson-nll", {"labels": random(1).poisson(rates), "rates": rates})


def surprise(records: int) -> Task:
    return Task("information/surprise", {"probabilities": expit(logits(records))})


def information(rows: int, classes: int, name: str) -> Task:
    fields = "p" if name == "entropy" else "pq"
    arrays = {
        field: softmax(logits(rows, classes, stream=stream), axis=1)
        for stream, field in enumerate(fields)
    }
    return Task(f"information/{name}", arrays)


def close(task: Task) -> Task:
    """The same p, with a q that agrees with it to about five digits."""
    p = task.arrays["p"]
    return task.with_arrays(q=softmax(np.log(p) + 1e-5 * logits(*p.shape, stream=4), axis=1))


def as_counts(task: Task) -> Task:
    counts = {f"{side}_counts": np.ceil(p * 1e4).astype(int) for side, p in task.arrays.items()}
    return Task(task.endpoint, counts)


def estimate(size: int, name: str, values: int | None = None) -> Task:
    observations = random().integers(values, size=size) if values else logits(size)
    return Task(f"estimates/{name}", {"observations": observations})


def fit(rows: int, columns: int, name: str) -> Task:
    rng = random()
    features = rng.normal(size=(rows, columns))
    scores = features @ rng.normal(scale=columns**-0.5, size=columns)
    labels = rng.binomial(1, expit(scores)) if name == "logistic-regression" else rng.normal(scores)
    return Task(f"estimates/{name}", {"features": features, "labels": labels})


def predictions(rows: int, groups: int) -> Task:
    """Two binary classifiers to evaluate, the old one noisier than the new."""
    truth = binary(rows).arrays
    models = {
        name: expit(truth["logits"] + random(2).normal(scale=noise, size=rows))
        for name, noise in {"old": 1.0, "new": 0.5}.items()
    }
    members = np.strings.add("g", random(3).permutation(np.arange(rows) % groups).astype(str))
    arrays = {"labels": truth["labels"], "groups": members, **models}
    return Task("evaluations/binary", arrays, models=dict.fromkeys(models, "probabilities"))
