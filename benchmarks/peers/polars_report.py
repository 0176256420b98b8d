"""The main figures of a report on two binary models, as a Polars script, in lossd's layout.

usage: python polars_report.py FILE REFERENCE MODEL
"""

import json
import sys

import polars as pl

BINS = 10


def loss(model: str) -> pl.Expr:
    p = pl.col(model)
    return -pl.when(pl.col("labels") == 1).then(p).otherwise(1 - p).clip(2.0**-52).log()


def mean_and_error(values: pl.Expr) -> pl.Expr:
    return pl.struct(cost=values.mean(), standard_error=values.std() / pl.len().sqrt())


def area_under_roc(frame: pl.DataFrame, model: str) -> float:
    """Two plain sorts and a search, which is several times quicker than `rank`."""
    positives, negatives = (frame[model].filter(frame["labels"] == y).sort() for y in (1, 0))
    below = (negatives.search_sorted(positives, side).mean() for side in ("left", "right"))
    return sum(below) / 2 / len(negatives)


def calibration(frame: pl.DataFrame, model: str) -> float:
    p = pl.col(model)
    bins = frame.lazy().group_by((p * BINS).cast(pl.UInt8).clip(0, BINS - 1).alias("bin"))
    sums = bins.agg(pl.len(), p.sum(), pl.col("labels").sum()).collect(engine="streaming")
    return (sums[model] - sums["labels"]).abs().sum() / len(frame)


def evaluate(path: str, reference: str, model: str) -> dict:
    models = reference, model
    frame = pl.read_parquet(path, columns=["labels", "groups", *models])
    losses = frame.lazy().select("groups", **{name: loss(name) for name in models}).collect()
    measures = {name: pl.col(name) for name in models}
    measures["difference"] = pl.col(model) - pl.col(reference)
    figures = {name: mean_and_error(values) for name, values in measures.items()}
    report = losses.select(**figures).row(0, named=True)
    groups = losses.lazy().group_by("groups").agg(**figures).collect(engine="streaming")
    for name in models:
        report[name] |= {
            "brier": frame.select(((pl.col(name) - pl.col("labels")) ** 2).mean()).item(),
            "auc": area_under_roc(frame, name),
            "ece": calibration(frame, name),
            "groups": {row["groups"]: {"cost": row[name]["cost"]} for row in groups.to_dicts()},
        }
    change = report.pop("difference")
    comparison = {"difference": change["cost"], "standard_error": change["standard_error"]}
    return {"models": report, "comparisons": [comparison]}


if __name__ == "__main__":
    print(json.dumps(evaluate(*sys.argv[1:])))
