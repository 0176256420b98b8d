"""Which columns fill which fields, and how a fault is traced back to its cell."""

import numpy as np
import pytest
from scipy.special import rel_entr
from scipy.stats import norm
from sklearn.metrics import log_loss

from lossd.errors import Error
from lossd.formats.query import read_query
from lossd.formats.registry import ARROW, CSV, JSON_LINES, NPZ, READERS
from lossd.inputs.names import names_in
from lossd.inputs.roles import Kind, Role
from lossd.limits import UNLIMITED
from tests.formats.files import BINARY, CATEGORICAL, FORMATS, TABLES, as_npz, send
from tests.support import answer, assert_close, refusal

PETS = ",label,dog,cat,w\n0,cat,0.25,0.75,1\n1,dog,0.5,0.5,3\n"
PETS_COST = log_loss([1, 0], [0.75, 0.5])


def cost(client, path, body, query=""):
    return answer(send(client, path, body, query))["cost"]


def fault(client, *request):
    return refusal(send(client, *request))["detail"]


@pytest.mark.parametrize(
    ("body", "query"),
    [
        (PETS, "labels=label&probabilities=*&classes=cat&classes=dog"),
        (PETS, "labels=label&probabilities=dog&probabilities=cat&classes=dog&classes=cat"),
        ("Unnamed: 0,labels,DOG,Cat\n0,cat,.25,.75\n1,dog,.5,.5", "probabilities=*"),
        ("labels,P(dog),p(cat),x\ncat,.25,.75,\ndog,.5,.5,", "probabilities=p(*)"),
        ("labels,p_7,p_007\n007,.25,.75\n7,.5,.5", "probabilities=p_*"),
        ("y_cat,y_dog,p_dog,p_cat\n1,0,.25,.75\n0,1,.5,.5", "labels=y_*&probabilities=p_*"),
    ],
)
def test_columns_become_classes(client, body, query):
    assert_close(cost(client, CATEGORICAL, body, query), PETS_COST)


def test_a_bare_star_refuses_a_column_that_is_no_label(client):
    query = "labels=label&logits=*"
    assert "'w', which matches no label" in fault(client, CATEGORICAL, PETS, query)
    weighted = cost(client, CATEGORICAL, PETS, "labels=label&probabilities=*&weights=w")
    assert_close(weighted, log_loss([1, 0], [0.75, 0.5], sample_weight=[1, 3]))


def test_patterns_pair_up_by_what_the_star_matched(client):
    body = "p_a,p_b,q_b,q_a,r_a,r_c\n0.9,0.1,0.3,0.7,0.5,0.5"
    result = answer(send(client, "information/kl-divergence", body, "p=p_*&q=q_*"))
    assert_close(result["mean"], rel_entr([0.9, 0.1], [0.7, 0.3]).sum())
    assert "'b', 'c'" in fault(client, "information/kl-divergence", body, "p=p_*&q=r_*")


def test_multi_label_results_follow_the_order_of_the_scores(client):
    body = "y_b,y_a,p_a,p_b\nup,down,0.25,0.5\nup,up,0.125,0.75"
    query = "labels=y_*&probabilities=p_*&positive_label=up"
    losses = answer(send(client, BINARY, body, query))["losses"]
    assert_close(losses, -np.log([[0.75, 0.5], [0.125, 0.75]]))


def test_models_keep_the_order_of_the_query_and_share_classes(client):
    body = "labels,p_dog,p_cat,z_cat,z_dog,p_new_cat,p_new_dog\n"
    body += "cat,.25,.75,0,0,.75,.25\ndog,.5,.5,0,0,.5,.5"
    query = "probabilities=p_*&logits=z_*&probabilities=p_new_*"
    models = answer(send(client, "evaluations/categorical", body, query))["models"]
    assert list(models) == ["p_*", "z_*", "p_new_*"]
    assert_close([model["cost"] for model in models.values()], [PETS_COST, np.log(2), PETS_COST])


def test_ids_stay_text_and_groups_may_be_the_labels(client):
    body = "ids,labels,probabilities\n007,1,0.125\n ,0,0.5\nNA,1,0.75"
    report = answer(send(client, "evaluations/binary", body, "groups=labels"))
    model = report["models"]["probabilities"]
    assert [record["id"] for record in model["worst"]] == ["007", " ", "NA"]
    assert set(model["groups"]) == {"0", "1"}


def test_a_named_form_turns_off_the_defaults_of_the_others(client):
    body = "labels,logits,p\n1,9,0.75\n0,9,0.5"
    assert_close(cost(client, BINARY, body, "probabilities=p"), PETS_COST)


def test_a_named_column_is_not_also_a_default(client):
    body = "labels,weights\n1,0.75\n0,0.5"
    assert_close(cost(client, BINARY, body, "probabilities=weights"), PETS_COST)


@pytest.mark.parametrize(("name", "std"), [("x", 2), ("2", 5)])
def test_std_is_a_number_unless_a_column_has_that_name(client, name, std):
    result = cost(client, "losses/gaussian-nll", f"labels,predictions,{name}\n1,4,5", "std=2")
    assert_close(result, -norm.logpdf(1, 4, std))


@pytest.mark.parametrize(
    ("path", "query"),
    [
        (BINARY, "labels=lable&probabilities=cat"),
        (BINARY, "probabilities=cat"),
        (BINARY, "labels=label"),
        (BINARY, "labels=label&probabilities=p_*"),
        ("evaluations/binary", "labels=label"),
    ],
)
def test_a_column_that_is_not_found_lists_those_that_are(client, path, query):
    assert "'label', 'dog', 'cat', 'w'" in fault(client, path, PETS, query)


@pytest.mark.parametrize("media_type", TABLES)
@pytest.mark.parametrize(("value", "cause"), [(2.5, "outside [0, 1]"), (None, "is empty")])
def test_a_fault_names_its_column_and_row(client, media_type, value, cause):
    body = FORMATS[media_type]({"labels": [0, 1], "p_0": [0.5, 0.5], "p_1": [0.5, value]})
    error = refusal(send(client, CATEGORICAL, body, "probabilities=p_*", media_type))
    assert error["pointer"] == "/probabilities/1/1"
    assert error["detail"].startswith("column 'p_1', data row 2: ")
    assert cause in error["detail"]


@pytest.mark.parametrize(
    ("logits", "words"),
    [
        ([[1, 2], [3]], "data row 2: has 1 items"),
        ([[1, 2], None], "data row 2: is empty"),
        ([[1, 2], [3, None]], "data row 2, item [1]: is empty"),
        ([{"a": 1}, {"a": 2}], "holds objects"),
    ],
)
@pytest.mark.parametrize("media_type", [ARROW, JSON_LINES])
def test_a_fault_in_a_list_column(client, media_type, logits, words):
    body = FORMATS[media_type]({"labels": [0, 1], "logits": logits})
    assert words in fault(client, CATEGORICAL, body, "", media_type)


def test_a_fault_in_an_npz_names_its_array_and_index(client):
    body = as_npz({"labels": [0], "z": [[0, np.nan]]})
    assert "array 'z', index [0, 1]: NaN" in fault(client, CATEGORICAL, body, "logits=z", NPZ)


def test_weights_that_start_late_are_gaps(client):
    body = '{"labels": 1, "logits": 0}\n' * 1000 + '{"labels": 1, "logits": 0, "weights": 2}'
    assert "'weights', data row 1: is empty" in fault(client, BINARY, body, "", JSON_LINES)


def test_a_field_with_no_value_takes_nothing(client):
    body = "labels,probabilities,weights\n1,0.75,9\n0,0.5,1"
    result = answer(send(client, BINARY, body, "weights=&positive_label=&logits="))
    assert_close(result["cost"], PETS_COST)
    assert result["unused"] == ["weights"]


ROLES = {
    "scores": Role(Kind.NUMBERS, models_field="models"),
    "kl": Role(Kind.NUMBERS, models_field="models", skips_model="reference"),
    "reference": Role(Kind.TEXT),
    "groups": Role(Kind.NAMES, keeps_names=True),
    "features": Role(Kind.NUMBERS, has_feature_axis=True),
    "prior": Role(Kind.OBJECT),
}


def read(query):
    body = b"a,b,c,x_1,x_2,kl\n1,2,3,4,5,6"
    return READERS[CSV](body, read_query(query.encode(), ROLES), ROLES, UNLIMITED)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("kl=x_1&kl=x_2", {"b": 4, "c": 5}),
        ("kl=x_1&kl=x_2&reference=b", {"a": 4, "c": 5}),
        ("kl=&kl=x_2", {"c": 5}),
        ("", {}),
    ],
)
def test_extra_columns_go_to_the_models_other_than_the_reference(query, expected):
    models = read(f"scores=a&scores=b&scores=c&{query}").values["models"]
    assert {name: model["kl"][0] for name, model in models.items() if "kl" in model} == expected


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("scores=a&scores=b&scores=c&kl=kl", "other than the reference"),
        ("prior=1", "a member at a time"),
        ("reference.x=1", "is not a field"),
    ],
)
def test_a_query_that_cannot_be_bound(query, words):
    with pytest.raises(Error, match=words):
        read(query)


def test_several_groups_keep_their_names():
    values, origin = read("groups=b&groups=a")
    assert {name: names_in(x) for name, x in values["groups"].items()} == {"b": ["2"], "a": ["1"]}
    assert origin.locate(("groups", "a", 0)) == "column 'a', data row 1"


def test_features_mix_names_and_patterns_and_a_query_sets_a_nested_field():
    values, origin = read("features=x_*&features=a&prior.std=2")
    assert (values["features"].tolist(), values["prior"]) == ([[4, 5, 1]], {"std": 2})
    assert origin.columns_used()["columns"] == {"features": ["x_1", "x_2", "a"]}
    assert read("features=a").origin.columns_used()["columns"] == {"features": ["a"]}
