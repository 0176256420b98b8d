"""Properties that every loss has. A loss joins by being in the catalogue."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from lossd.kernel.blocks import BLOCK_NUMBERS
from lossd.operations.losses import LOSSES
from tests.support import assert_close, call, post, refusal

OUTPUTS = ["losses", "gradients", "hessians"]
CLASSES = 4


class Case:
    """A loss, the field that holds its scores, and random records that suit them."""

    def __init__(self, loss, field):
        self.loss, self.field = loss, field
        self.path = loss.path.removeprefix("/v1/")

    def __repr__(self):
        return f"{self.path}:{self.field}"

    def records(self, count=12):
        rng = np.random.default_rng(count)
        scores = rng.normal(size=(count, CLASSES) if self.loss.has_class_axis else count) * 2
        if self.field == "probabilities":
            scores = softmax(scores, axis=1) if self.loss.has_class_axis else expit(scores)
        if self.field == "rates" or "power" in self.loss.model_fields:
            scores = np.exp(scores)
        classes = 2 if "positive_label" in self.loss.model_fields else CLASSES
        return {"labels": rng.integers(classes, size=count), self.field: scores}

    def options(self):
        """Every option that bends the loss, at a value that is not its default."""
        class_weights = [0.5, 3, 1, 2][: CLASSES if self.loss.has_class_axis else 2]
        values = {"label_smoothing": 0.1, "class_weights": class_weights, "unit": "bits"}
        values |= {"std": 0.7, "power": 1.2, "delta": 2, "quantile": 0.9, "gamma": 0.5}
        return {name: value for name, value in values.items() if name in self.loss.model_fields}

    def score(self, client, **fields):
        return call(client, self.path, **{"include": OUTPUTS, **fields})


CASES = [Case(loss, field) for loss in LOSSES for field in loss.score_fields]
CLASSIFIERS = [Case(loss, "logits") for loss in LOSSES if "probabilities" in loss.score_fields]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=repr)


def by_record(weights, values):
    return (np.transpose(values) * weights).T


@each([case for case in CASES if not (case.loss.has_class_axis and case.field == "probabilities")])
@pytest.mark.parametrize("bent", [False, True])
def test_derivatives_match_numerical_ones(client, case, bent):
    fields = case.records() | (case.options() if bent else {})
    scores = fields[case.field]
    exact = case.score(client, **fields)
    for column in range(CLASSES) if case.loss.has_class_axis else [...]:
        step = np.zeros_like(scores)
        step[:, column] = 1e-7
        above, below = (
            case.score(client, **fields | {case.field: scores + offset}) for offset in (step, -step)
        )
        slopes = np.subtract(above["losses"], below["losses"]) / 2e-7
        curvatures = np.subtract(above["gradients"], below["gradients"])[:, column] / 2e-7
        assert_close(np.array(exact["gradients"])[:, column], slopes, rtol=1e-5, atol=1e-7)
        assert_close(np.array(exact["hessians"])[:, column], curvatures, rtol=1e-5, atol=1e-7)


@each(CASES)
def test_a_weight_is_a_number_of_repeats(client, case):
    records, weights = case.records(), np.arange(12) % 4
    plain = case.score(client, **records, **case.options())
    weighted = case.score(client, **records, **case.options(), weights=weights)
    copies = {name: np.repeat(values, weights, axis=0) for name, values in records.items()}
    repeated = case.score(client, **copies, **case.options())
    for name in ("cost", "total", "total_weight"):
        assert_close(weighted[name], repeated[name])
    for name in OUTPUTS:
        assert_close(weighted[name], by_record(weights, plain[name]))
    assert weighted["count"] == 12


@each(CASES)
@pytest.mark.parametrize("scale", [5e-324, 1e-200, 1e307])
def test_the_scale_of_the_weights_does_not_change_the_cost(client, case, scale):
    weights = np.arange(1, 13)
    costs = [case.score(client, **case.records(), weights=weights * x)["cost"] for x in (1, scale)]
    assert_close(*costs)


@each(CASES)
def test_shards_merge_and_blocks_leave_no_seam(client, case):
    count = BLOCK_NUMBERS + 777
    records = case.records(count) | {"weights": np.linspace(0, 2, count)}
    whole = case.score(client, **records, **case.options())
    shards = [
        case.score(client, **{name: x[part] for name, x in records.items()}, **case.options())
        for part in (slice(500), slice(500, None))
    ]
    total, weight = (sum(shard[name] for shard in shards) for name in ("total", "total_weight"))
    assert_close(whole["cost"], total / weight)
    assert_close(whole["total"], np.sum(whole["losses"]))
    for name in OUTPUTS:
        assert_close(whole[name], shards[0][name] + shards[1][name], atol=1e-15)


@each(CASES)
def test_only_what_is_included_is_returned(client, case):
    arrays = {*OUTPUTS, "probabilities"}
    default = call(client, case.path, **case.records())
    assert default.keys() & arrays == {"losses", "gradients"}
    for include in ([], ["hessians"]):
        answer = case.score(client, **case.records(), include=include)
        assert answer.keys() & arrays == set(include)
        assert answer["cost"] == default["cost"]


@each([case for case in CASES if "unit" in case.loss.model_fields])
def test_bits_are_nats_over_log_two(client, case):
    nats, bits = (case.score(client, **case.records(), unit=unit) for unit in ("nats", "bits"))
    for name in ("cost", *OUTPUTS):
        assert_close(bits[name], np.divide(nats[name], np.log(2)))
    for name in nats.keys() & {"likelihood", "perplexity"}:
        assert_close(bits[name], nats[name])


@each(CLASSIFIERS)
def test_logits_agree_with_their_probabilities(client, case):
    records = case.records() | case.options()
    from_logits = case.score(client, **records, include=["losses", "probabilities"])
    records = records | {"logits": None, "probabilities": from_logits["probabilities"]}
    assert_close(case.score(client, **records)["losses"], from_logits["losses"], rtol=1e-11)


@each([case for case in CASES if case.loss.has_class_axis])
@pytest.mark.parametrize("bent", [False, True])
def test_indices_names_and_one_hot_labels_agree(client, case, bent):
    fields = case.records() | (case.options() if bent else {"class_weights": [0.5, 3, 1, 2]})
    labels, names = fields["labels"], np.array(["d", "a", "c", "b"])
    by_index = case.score(client, **fields)
    for form in ({"labels": np.eye(CLASSES)[labels]}, {"labels": names[labels], "classes": names}):
        answer = case.score(client, **fields | form)
        for name in ("cost", "total_weight", *OUTPUTS):
            assert_close(answer[name], by_index[name])


@each([case for case in CASES if not case.loss.has_class_axis])
def test_a_column_goes_with_a_list_and_nothing_else_is_broadcast(client, case):
    records = case.records()
    scores = records[case.field]
    plain = case.score(client, **records)
    column = case.score(client, **records | {case.field: scores[:, None]})
    assert column["losses"] == plain["losses"]
    assert column["gradients"] == [[value] for value in plain["gradients"]]
    for wrong in (scores[:1], scores[None], scores.reshape(6, 2)):
        error = refusal(post(client, case.path, **records | {case.field: wrong}))
        assert error["pointer"] == f"/{case.field}"


@each(CASES)
@pytest.mark.parametrize("gap", [None, "oops", float("nan")])
def test_a_record_of_weight_zero_is_not_checked(client, case, gap):
    records = {name: values.tolist() for name, values in case.records().items()}
    expected = case.score(client, **records, **case.options())
    row = [gap] * CLASSES if case.loss.has_class_axis else gap
    fields = {"labels": [gap, *records["labels"]], case.field: [row, *records[case.field]]}
    answer = case.score(client, **fields, **case.options(), weights=[False] + [True] * 12)
    assert_close(answer["cost"], expected["cost"])
    for name in OUTPUTS:
        assert not np.any(answer[name][0])
        assert_close(answer[name][1:], expected[name])
    for name, values in fields.items():
        sent = {name: [x[0], *x] for name, x in records.items()} | {name: values}
        error = refusal(post(client, case.path, **sent, weights=[1e-9] + [1] * 12))
        assert error["pointer"].startswith(f"/{name}/0")


@each(CASES)
def test_unlabelled_records_are_skipped_only_on_request(client, case):
    records = case.records()
    labels = [None, None, *records["labels"][2:].tolist()]
    expected = case.score(client, **{name: x[2:] for name, x in records.items()}, **case.options())
    fields = records | case.options() | {"labels": labels}
    answer = case.score(client, **fields, skip_unlabelled=True)
    assert (answer["count"], answer["skipped"]) == (10, 2)
    assert_close(answer["cost"], expected["cost"])
    assert_close(answer["losses"], [0, 0, *expected["losses"]])
    error = refusal(post(client, case.path, **fields))
    assert error["pointer"] == "/labels/0"
    assert "`skip_unlabelled`" in error["detail"]
