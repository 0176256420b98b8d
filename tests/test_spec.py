import json

import jsonschema
import pytest

from tests.support import ROOT

SPEC = json.loads((ROOT / "openapi/openapi.json").read_text())
POSTS = {path: item["post"] for path, item in SPEC["paths"].items() if "post" in item}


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
        content = POSTS[path]["responses"][str(status)]["content"]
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


def test_the_docs_page_loads_nothing_from_elsewhere(client):
    page = client.get("/docs").text
    assert "://" not in page
    assert client.get("/static-offline-docs/swagger-ui-bundle.js").is_success
