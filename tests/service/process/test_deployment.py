"""The operations page, the compose file, the manifests and the settings must agree."""

import re

import pytest
import yaml

from lossd.service.process.workers import WORKER_BYTES
from lossd.service.settings import Settings
from tests.support import ROOT

PAGE = (ROOT / "docs/operations.md").read_text()
GIB_PER_WORKER = int(re.search(r"one core and \*\*(\d+) GiB\*\*", PAGE)[1])


def load(path):
    return yaml.safe_load((ROOT / path).read_text())


def settings_from(variables):
    """Settings refuse a name that they do not know."""
    given = {name: value for name, value in variables.items() if value is not None}
    return Settings(**{name.removeprefix("LOSSD_").lower(): given[name] for name in given})


def test_the_default_workers_each_get_the_stated_memory():
    assert GIB_PER_WORKER << 30 == WORKER_BYTES


def test_the_page_lists_every_setting_with_its_default():
    listed = dict(re.findall(r"^\| `LOSSD_(\w+)` \| (?:`(.*?)` )?\|", PAGE, re.MULTILINE))
    assert listed == {
        name.upper(): "" if field.default in (None, []) else str(field.default)
        for name, field in Settings.model_fields.items()
    }


@pytest.mark.parametrize("name", ["lossd", "replica"])
def test_compose_gives_its_workers_the_stated_memory_and_time_to_stop(name):
    service = load("docker-compose.yml")["services"][name]
    settings = settings_from(service["environment"])
    assert service["mem_limit"] == f"{GIB_PER_WORKER * settings.workers}g"
    grace = int(service["stop_grace_period"].removesuffix("s"))
    assert grace > settings.drain_seconds + settings.shutdown_seconds


def test_kubernetes_gives_its_workers_the_stated_memory_and_time_to_stop():
    pod = load("deploy/kubernetes/deployment.yaml")["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    settings = settings_from({each["name"]: each.get("value") for each in container["env"]})
    for kind in ("requests", "limits"):
        assert container["resources"][kind]["memory"] == f"{GIB_PER_WORKER * settings.workers}Gi"
    assert pod["terminationGracePeriodSeconds"] > settings.drain_seconds + settings.shutdown_seconds
