"""The compose file and the manifests are checked here, not run."""

import json

import kubernetes_validate
import pytest
import yaml

from tests.support import ROOT
from tests.system.tools import run

KUBERNETES = "1.37"


@pytest.mark.parametrize("name", ["deployment", "service", "autoscaler"])
def test_a_manifest_fits_its_schema(name):
    manifest = yaml.safe_load((ROOT / f"deploy/kubernetes/{name}.yaml").read_text())
    kubernetes_validate.validate(manifest, KUBERNETES, strict=True)
    manifest["spec"]["misspelt"] = 1
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(manifest, KUBERNETES, strict=True)


@pytest.mark.parametrize(
    ("profile", "names"),
    [([], {"lossd"}), (["--profile=replicas"], {"lossd", "replica", "proxy"})],
)
def test_compose_reads_its_file_and_publishes_on_loopback_only(profile, names):
    config = json.loads(run("docker-compose", *profile, "config", "--format=json", cwd=ROOT))
    assert set(config["services"]) == names
    ports = [port for service in config["services"].values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
