"""Clients that openapi-generator writes from the spec, as docs/clients.md describes."""

import importlib
import json
import math
import os
import re
import shutil
import sys
from pathlib import Path

import mpmath
import pytest
from pydantic.alias_generators import to_snake

from tests.support import ROOT, assert_close
from tests.system.tools import run

PROGRAMS = ROOT / "tests/system/clients"
LOGITS = [0.1234567890123456, -2.5, 3]
LOSSES = [mpmath.log1p(mpmath.exp(z)) for z in (-LOGITS[0], LOGITS[1], -LOGITS[2])]
COST = mpmath.fsum(LOSSES) / 3
# A cost; a loss and an infinite cost from nested logits; an estimate from counts past 32 bits;
# and a report's cost.
FIGURES = [COST, LOSSES[0], math.inf, 1 / 3, COST]
JARS = ["jackson-core", "jackson-databind", "jackson-annotations", "jsr305"]
JARS += ["geronimo-annotation-1.3-spec"]


@pytest.fixture(scope="module")
def spec(server):
    return server.client.get("/openapi.json").json()


def generate(spec, folder, language, options):
    (folder / "spec.json").write_text(json.dumps(spec))
    run(
        Path(sys.executable).with_name("openapi-generator-cli"),
        *("generate", "-i", "spec.json", "-g", language, "-p", options),
        "--global-property=apiTests=false,modelTests=false,apiDocs=false,modelDocs=false",
        cwd=folder,
    )


def assert_figures(figures):
    assert_close([float(figure) for figure in figures], FIGURES, rtol=1e-15)


def test_java(server, spec, tmp_path):
    options = "library=native,useSingleRequestParameter=true,openApiNullable=false"
    generate(spec, tmp_path, "java", options)
    # Debian does not package Jackson's module for dates, and lossd sends none.
    for path in list(tmp_path.glob("src/main/**/*.java")):
        if re.fullmatch("RFC3339(JavaTimeModule|InstantDeserializer)", path.stem):
            path.unlink()
        else:
            path.write_text(re.sub(".*JavaTimeModule.*", "", path.read_text()))
    classes = os.pathsep.join(["classes", *(f"/usr/share/java/{jar}.jar" for jar in JARS)])
    sources = [*tmp_path.glob("src/main/**/*.java"), PROGRAMS / "Score.java"]
    run("javac", "-encoding", "UTF-8", "-cp", classes, "-d", "classes", *sources, cwd=tmp_path)
    assert_figures(run("java", "-cp", classes, "Score", server.url, cwd=tmp_path).split())


def test_go(server, spec, tmp_path):
    generate(spec, tmp_path, "go", "packageName=lossd,withGoMod=false")
    (tmp_path / "score").mkdir()
    shutil.copy(PROGRAMS / "score.go", tmp_path / "score")
    run("go", "mod", "init", "example.com/lossd", cwd=tmp_path)
    assert_figures(run("go", "run", "./score", server.url, cwd=tmp_path).split())


@pytest.fixture(scope="module")
def generated(spec, tmp_path_factory):
    """The Python client's package."""
    folder = tmp_path_factory.mktemp("python")
    generate(spec, folder, "python", "packageName=lossd_generated")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("lossd_generated")


@pytest.fixture
def api(generated, server):
    with generated.ApiClient(generated.Configuration(server.url)) as client:
        yield lambda family: getattr(generated, f"{family.title()}Api")(client)


def test_python(generated, api):
    labels, rows = [1, 0, 1], [[LOGITS[0], 0], ["-Infinity", 0]]
    losses = api("losses")
    loss = losses.binary_cross_entropy(generated.BinaryCrossEntropy(labels=labels, logits=LOGITS))
    nested = losses.categorical_cross_entropy(
        generated.CategoricalCrossEntropy(labels=[0, 0], logits=rows)
    )
    estimate = api("estimates").bernoulli(generated.Bernoulli(successes=10**12, trials=3 * 10**12))
    models = {"new": generated.BinaryModel(logits=LOGITS)}
    report = api("evaluations").evaluate_binary(
        generated.EvaluateBinary(labels=labels, models=models)
    )
    assert_figures(
        [
            loss.cost.actual_instance,
            nested.losses[0],
            nested.cost.actual_instance,
            estimate.mle,
            report.models["new"].cost.actual_instance,
        ]
    )


def test_python_gets_the_whole_answer_to_every_example(generated, api, spec, client):
    routes = {path: methods["post"] for path, methods in spec["paths"].items() if "post" in methods}
    assert len(routes) > 20
    for path, route in routes.items():
        media_type, body = next(iter(route["requestBody"]["content"].items()))
        request = example = body["example"]
        if reference := body["schema"].get("$ref"):
            request = getattr(generated, reference.rpartition("/")[2]).from_dict(example)
        call = getattr(api(route["tags"][0]), to_snake(route["operationId"]))
        answer = call(request, _content_type=media_type)
        text = example if isinstance(example, str) else json.dumps(example)
        expected = client.post(path, content=text, headers={"content-type": media_type}).json()
        assert without_nulls(json.loads(answer.to_json())) == expected, path


def without_nulls(value):
    """The client writes null for some of the fields that an answer left out."""
    if isinstance(value, dict):
        return {name: without_nulls(item) for name, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value
