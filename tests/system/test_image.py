"""Build the real Dockerfile and serve from it. IMAGE_ENGINE picks docker or buildah."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest

from tests.service.process.traffic import LARGE, PATH, assert_scored
from tests.support import ROOT, free_port, wait_until
from tests.system.tools import answers, program, run

IMAGE = "localhost/lossd-test"


class Docker:
    def __init__(self, _folder):
        run("docker", "build", "--tag", IMAGE, ROOT)
        self.config = json.loads(run("docker", "image", "inspect", IMAGE))[0]["Config"]

    def execute(self, *command):
        return run("docker", "exec", self._container, *command)

    @contextmanager
    def serving(self, port):
        options = ["--detach", "--read-only", "--cap-drop=ALL", "--env=LOSSD_WORKERS=2"]
        publish = f"--publish=127.0.0.1:{port}:8000"
        self._container = run("docker", "run", *options, publish, IMAGE).strip()
        try:
            yield
        finally:
            run("docker", "rm", "--force", self._container)


class Buildah:
    """Needs root, but no engine and no image registry: Debian, with this Python, is the base."""

    def __init__(self, folder):
        self._folder = folder
        self._options = [
            f"--root={folder}/store",
            f"--runroot={folder}/run",
            "--storage-driver=vfs",
        ]
        self._buildah(
            "bud",
            "--isolation=chroot",
            "--format=docker",
            "--pull-never",
            f"--build-arg=BASE={self._stand_in_base()}",
            "--volume=/etc/ssl/certs:/etc/ssl/certs:ro",
            f"--tag={IMAGE}",
            ROOT,
        )
        self.config = json.loads(self._buildah("inspect", IMAGE))["Docker"]["config"]
        self._container = self._buildah("from", "--pull-never", IMAGE)

    def _buildah(self, *arguments):
        return run("buildah", *self._options, *arguments).strip()

    def _stand_in_base(self):
        root, name = self._folder / "debian", "localhost/base"
        run("debootstrap", "--variant=minbase", "--include=ca-certificates", "trixie", root)
        container = self._buildah("from", "scratch")
        self._buildah("add", container, root, "/")
        self._buildah("add", container, Path(sys.base_prefix).resolve(), "/opt/python")
        self._buildah("config", "--env=PATH=/opt/python/bin:/usr/bin:/bin", container)
        self._buildah("commit", "--rm", container, name)
        return name

    def execute(self, *command):
        return self._buildah(*self._run, *command)

    @contextmanager
    def serving(self, port):
        # buildah has no read-only root. These are the only folders that the user could write to.
        empty = self._folder / "empty"
        empty.mkdir()
        sealed = [f"--volume={empty}:{path}:ro" for path in ("/tmp", "/var/tmp", "/run/lock")]
        # It shares the host's network.
        settings = ["LOSSD_HOST=127.0.0.1", f"LOSSD_PORT={port}", "LOSSD_WORKERS=2"]
        variables = [f"--env={setting}" for setting in settings]
        self._run = ["run", "--isolation=chroot", *sealed, *variables, self._container, "--"]
        command = [*self._run, *self.config["Entrypoint"], *self.config["Cmd"]]
        with psutil.Popen([program("buildah"), *self._options, *command]) as buildah:
            try:
                yield
            finally:
                for process in buildah.children(recursive=True):
                    if process.name() == "lossd":
                        process.terminate()
        assert buildah.returncode == 0


def engine_name():
    if chosen := os.environ.get("IMAGE_ENGINE"):
        return chosen
    docker = shutil.which("docker")
    has_engine = docker and subprocess.run([docker, "info"], capture_output=True).returncode == 0
    return "docker" if has_engine else "buildah"


@pytest.fixture(scope="module")
def port():
    return free_port()


@pytest.fixture(scope="module")
def container(tmp_path_factory, port):
    folder = tmp_path_factory.mktemp("image")
    try:
        engine = {"docker": Docker, "buildah": Buildah}[engine_name()](folder)
        with engine.serving(port):
            wait_until(lambda: answers(f"http://127.0.0.1:{port}/healthz"))
            yield engine
    finally:
        shutil.rmtree(folder)


@pytest.mark.usefixtures("container")
def test_it_scores_a_batch(port):
    assert_scored(httpx.post(f"http://127.0.0.1:{port}{PATH}", content=LARGE, trust_env=False))


def test_it_runs_as_a_user_who_can_write_nowhere(container):
    assert int(container.execute("id", "-u")) != 0
    search = "find / -xdev -type d ! -readable -prune -o -type d -writable -print"
    assert set(container.execute(*search.split()).split()) <= {"/dev"}


def test_the_health_check_passes_only_where_lossd_listens(container):
    _, *check = container.config["Healthcheck"]["Test"]
    container.execute(*check)
    with pytest.raises(AssertionError, match="ConnectionRefusedError"):
        container.execute("env", f"LOSSD_PORT={free_port()}", *check)
