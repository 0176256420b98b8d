import json

import jsonschema
import pytest

from tests.support import ROOT

SPEC = json.loads((ROOT / "openapi/openapi.json").read_text())
POSTS = {path: item["post"] for path, item in SPEC["paths"].items() if "post" in item}


def resolved(part):
    if "$ref" not in part:
        return part
    *_, section, name = part["$ref"].split("/")
    return SPEC["components"][section][name]


def validate(value, schema):
    jsonschema.validate(value, {**schema, "components": SPEC["components"]})


def test_the_committed_spec_is_the_served_one(client):
    assert client.get("/openapi.json").json() == SPEC, "run `make openapi`"


@pytest.mark.parametrize("path", POSTS)
def test_each_example_runs_and_fits_its_schemas(client, path):
    media_type, body = next(iter(POSTS[path]["requestBody"]["content"].items()))
    example = body["example"]
    validate(example, body["schema"])
    content = example if isinstance(example, str) else json.dumps(example)
    response = client.post(path, content=content, headers={"Content-Type": media_type})
    assert response.status_code == 200, response.text
    answer = POSTS[path]["responses"]["200"]["content"]["application/json"]
    validate(response.json(), answer["schema"])


def test_infinity_and_refusals_fit_their_schemas(client):
    path = "/v1/losses/binary-cross-entropy"
    for logit, status in (("-Infinity", 200), ("x", 422)):
        response = client.post(path, json={"labels": [1], "logits": [logit]})
        content = resolved(POSTS[path]["responses"][str(status)])["content"]
        validate(response.json(), content[response.headers["content-type"]]["schema"])


def test_every_field_is_described():
    bare = [
        f"{name}.{field}"
        for name, schema in SPEC["components"]["schemas"].items()
        for field, description in schema.get("properties", {}).items()
        if not description.get("description")
    ]
    assert not bare


def test_operation_ids_are_distinct_words():
    ids = [operation["operationId"] for operation in POSTS.values()]
    assert len(set(ids)) == len(ids)
    assert all(name.isalpha() for name in ids)
    assert "binaryCrossEntropy" in ids


def parts(value):
    """Every object in a JSON value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from parts(item)


def test_every_number_has_its_width():
    widths = {"number": "double", "integer": "int64"}
    numbers = [
        (part.get("format"), widths[kind])
        for part in parts(SPEC["components"])
        for kind in widths
        if part.get("type") in (kind, [kind, "null"])
    ]
    assert len(numbers) > 100
    assert all(given == expected for given, expected in numbers)


def test_schemas_have_names_fit_for_classes():
    assert [name for name in SPEC["components"]["schemas"] if not name.isalnum()] == []


@pytest.mark.parametrize("logits", [[], [[]], ["Inf"], [1, [2]], [[[[[1]]]]], 1])
def test_a_validator_still_sees_what_an_array_may_hold(logits):
    schema = {"$ref": "#/components/schemas/BinaryCrossEntropy"}
    validate({"labels": [1], "logits": [[[["-Infinity", 0.5]]]]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        validate({"labels": [1], "logits": logits}, schema)


def test_a_query_lists_repeated_and_nested_fields():
    def schemas(path):
        parameters = map(resolved, POSTS[path]["parameters"])
        return {each["name"]: each["schema"]["type"] for each in parameters}

    report = {"probabilities": "array", "groups": "array", "level": "number", "header": "boolean"}
    assert report.items() <= schemas("/v1/evaluations/binary").items()
    assert schemas("/v1/estimates/logistic-regression")["prior.std"] == "number"
