"""FastAPI as its tutorial has it: lists in Pydantic models, at lossd's own paths.

Handlers are `async` to spare a thread hop, and declare their answers so that Pydantic writes them.
"""

import sys

import numpy as np
import scipy.stats
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

from benchmarks.peers import formulas

# Otherwise each request looks for an OpenTelemetry provider.
app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})


class Binary(BaseModel):
    labels: list[float]
    logits: list[float]


class Categorical(BaseModel):
    labels: list[int]
    logits: list[list[float]]


class Distributions(BaseModel):
    p: list[list[float]]


class Pairs(Distributions):
    q: list[list[float]]


class BinaryScores(BaseModel):
    cost: float
    losses: list[float]
    gradients: list[float]


class CategoricalScores(BaseModel):
    cost: float
    losses: list[float]
    gradients: list[list[float]]


class Measure(BaseModel):
    mean: float
    values: list[float]


@app.post("/v1/losses/binary-cross-entropy", response_model=BinaryScores)
async def binary_cross_entropy(body: Binary) -> dict[str, object]:
    return _scores(**formulas.binary_cross_entropy(np.array(body.labels), np.array(body.logits)))


@app.post("/v1/losses/categorical-cross-entropy", response_model=CategoricalScores)
async def categorical_cross_entropy(body: Categorical) -> dict[str, object]:
    labels, logits = np.array(body.labels), np.array(body.logits)
    return _scores(**formulas.categorical_cross_entropy(labels, logits))


@app.post("/v1/information/entropy", response_model=Measure)
async def entropy(body: Distributions) -> dict[str, object]:
    return _measure(scipy.stats.entropy(np.array(body.p), axis=1))


@app.post("/v1/information/kl-divergence", response_model=Measure)
async def kl_divergence(body: Pairs) -> dict[str, object]:
    return _measure(scipy.stats.entropy(np.array(body.p), np.array(body.q), axis=1))


@app.get("/readyz")
async def ready() -> bool:
    return True


def _scores(cost: np.ndarray, losses: np.ndarray, gradients: np.ndarray) -> dict[str, object]:
    return {"cost": cost.item(), "losses": losses.tolist(), "gradients": gradients.tolist()}


def _measure(values: np.ndarray) -> dict[str, object]:
    return {"mean": values.mean(), "values": values.tolist()}


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[1]), loop="uvloop", http="httptools", access_log=False)
