"""Coded names, ragged documents, and the rules that hold between arrays."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from ml_dtypes import bfloat16
from pydantic import TypeAdapter, ValidationError
from scipy.special import softmax

import lossd
from lossd.errors import InvalidError, TooLargeError
from lossd.formats.json.arrays import read_array
from lossd.formats.source import Budget, Reading
from lossd.formats.tables.cells import to_column
from lossd.formats.tables.text import Notation
from lossd.inputs.arrays import Ids, NameColumn
from lossd.inputs.documents import TokenLogProbabilities, TokenNonNegative
from lossd.inputs.names import Names, blanks, factorize, folded, names_in
from lossd.inputs.scores import positive_scores
from lossd.limits import UNLIMITED, Limits

RNG = np.random.default_rng(0)


def from_arrow(cells, reading=Reading.NAMES):
    return to_column(cells, reading, Notation(), Budget(UNLIMITED))


def from_json(text, may_name=False):
    return read_array(text.encode(), 0, (), may_name)[0]


def checked(field, column):
    return TypeAdapter(field).validate_python(column)


@pytest.mark.parametrize(
    "values",
    [
        RNG.integers(20, size=5000),
        RNG.integers(9000, size=5000).astype(np.uint16),
        RNG.integers(-3, 3, size=50),
        RNG.integers(2**62, size=50).repeat(2),
        RNG.integers(5, size=(50, 2)) / 2,
        RNG.random(50) < 0.5,
        np.array([-0.0, 7, 0.0, np.inf]),
        np.append(np.zeros(5000, np.int8), [127, 1]).astype(np.int8),
    ],
)
def test_numbers_factorize_as_in_pandas(values):
    codes, distinct = factorize(values)
    expected_codes, expected = pd.factorize(values.ravel())
    assert (codes.tolist(), distinct.tolist()) == (expected_codes.tolist(), expected.tolist())


def test_a_dictionary_stays_coded_whatever_it_holds():
    def chunk(indices, words):
        return pa.DictionaryArray.from_arrays(pa.array(indices, pa.int8()), words)

    chunks = [chunk([2, 0, None, 3], ["a", "unused", "b", "a"]), chunk([1, 0, 2], [None, "c", "b"])]
    groups = checked(NameColumn, from_arrow(pa.chunked_array(chunks * 1000)))
    codes, distinct = factorize(groups)
    assert names_in(distinct) == ["b", "a", "(blank)", "c"]
    assert codes.tolist() == [0, 1, 2, 1, 3, 2, 0] * 1000
    assert len(from_arrow(pa.chunked_array(chunks[1:] * 1000)).values.words) < 10


def test_a_time_is_named_without_its_zeros():
    texts = ["2024-01-08", "2024-01-08 09:30:00", "2024-01-08 00:00:00.050000"]
    assert names_in(from_arrow(pa.array(texts).cast(pa.timestamp("us")))) == texts


def test_rows_that_would_be_padded_count_as_numbers():
    cells = pa.array([[1, 2, 3], None, None])
    with pytest.raises(TooLargeError):
        to_column(cells, Reading.NUMBERS, Notation(), Budget(Limits(99, 8, 99)))


def test_run_end_and_view_layouts():
    runs = pa.RunEndEncodedArray.from_arrays([2, 5], ["a", "b"]).slice(1, 3)
    assert names_in(from_arrow(runs)) == ["a", "b", "b"]
    views = pa.ListViewArray.from_arrays([2, 0], [2, 2], [1.0, 2.0, 3.0, 4.0])
    assert from_arrow(views, Reading.NUMBERS).tolist() == [[3, 4], [1, 2]]


@pytest.mark.parametrize(
    "column",
    [
        from_json('["7", null, ""]', may_name=True),
        from_json("[7, null, NaN]", may_name=True),
        from_arrow(pa.array([7, None, None])),
        Names.coded(np.array([1, 0, 0]), ["", "7"]),
        np.array([7, np.nan, np.nan]),
    ],
)
def test_an_empty_group_is_blank_and_an_empty_id_is_none(column):
    assert names_in(checked(NameColumn, column)) == ["7", "(blank)", "(blank)"]
    assert blanks(checked(Ids, column)).tolist() == [False, True, True]


def test_a_dot_is_a_word_break_but_not_in_a_number():
    assert folded("low.risk") == folded("Low risk")
    assert folded("1.5") != folded("1_5")


@pytest.mark.parametrize(
    "source", [from_json, lambda text: from_arrow(lists(text), Reading.NUMBERS)]
)
def test_documents_lose_their_opening_nulls(source):
    scores = checked(TokenLogProbabilities, source("[[null, -1, -2], [], [null], [-3, 1e-7]]"))
    assert (scores.values.tolist(), scores.lengths.tolist()) == ([-1, -2, -3, 0], [2, 0, 0, 2])
    for text in ("[[9, 1, 2], [], [9], [3, 4]]", "[[1, 2], [], [], [3, 4]]"):
        assert scores.align(checked(TokenNonNegative, source(text))).tolist() == [1, 2, 3, 4]
    assert scores.align(np.arange(4)).tolist() == [0, 0, 3, 3]
    with pytest.raises(InvalidError, match="has 3 items, but the scores have 2") as refused:
        scores.align(source("[[1, 2], [], [], [3, 4, 5]]"), "bytes")
    assert refused.value.path == ("bytes", 3)
    for text, path in [
        ("[[-1], [null, -1, null]]", (1, 2)),
        ("[[null, 2]]", (0, 1)),
        ("[[-1], null]", (1,)),
    ]:
        with pytest.raises(ValidationError) as refused:
            checked(TokenLogProbabilities, source(text))
        assert refused.value.errors()[0]["ctx"]["error"].path == path


def lists(text):
    return pa.array(json.loads(text), pa.list_(pa.float64()))


def test_two_scores_a_record_are_two_classes():
    logits = RNG.normal(size=(5, 2))
    p = softmax(logits, axis=1)
    assert np.allclose(positive_scores(logits, (5,), "logits"), np.log(p[:, 1] / p[:, 0]))
    assert positive_scores(p, (5,), "probabilities").tolist() == p[:, 1].tolist()
    assert positive_scores(p, (5, 2), "probabilities").tolist() == p.ravel().tolist()
    with pytest.raises(InvalidError, match="sums to"):
        positive_scores(p / 2, (5,), "probabilities")


def test_a_softmax_is_refused_as_logits_from_twenty_rows():
    def cost(rows, **options):
        labels = np.zeros(len(rows))
        return lossd.losses.categorical_cross_entropy(labels=labels, logits=rows, **options)["cost"]

    p = softmax(RNG.normal(size=(20, 3)), axis=1).round(2)
    padded = np.vstack([np.zeros((1, 3)), p])
    for rows in (p[:19], np.eye(3)[[0, 1] * 10], padded, np.vstack([p, [[0.7, 0.6, -0.3]]])):
        assert cost(rows) == pytest.approx(-np.log(softmax(rows, axis=1)[:, 0]).mean())
    for rows, weights in [(p, None), (padded, np.arange(21))]:
        with pytest.raises(lossd.Error, match="already applied; send `probabilities`"):
            cost(rows, weights=weights)
    with pytest.raises(lossd.Error, match="already applied; send `q`"):
        lossd.information.kl_divergence(p=p, q_logits=p)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_past_a_bound_is_read_as_the_bound(dtype):
    sent = np.array([1.0001, -1e-4, 0.5], dtype)
    answer = lossd.losses.brier(labels=[0, 1, 1], probabilities=sent)
    assert answer["losses"].tolist() == [1, 1, 0.25]
    assert sent[0] > 1
    for outside in (1.00011, -0.00011):
        with pytest.raises(lossd.Error, match="outside"):
            lossd.losses.brier(labels=[0], probabilities=np.array([outside], dtype))


def test_bfloat16_is_never_widened_whole():
    logits = RNG.standard_normal((200, 20_000), np.float32).astype(bfloat16)
    fields = {"labels": np.arange(200), "include": [], "shift": True}
    expected = lossd.losses.categorical_cross_entropy(logits=logits.astype(float), **fields)
    tracemalloc.start()
    answer = lossd.losses.categorical_cross_entropy(logits=logits, **fields)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert answer["cost"] == expected["cost"]
    assert peak < logits.nbytes
