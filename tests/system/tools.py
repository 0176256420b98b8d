"""The programs that the system tests drive. A missing one is a failure, never a skip."""

import shutil
import subprocess

import httpx


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on PATH; .ci/run shows how to install it"
    return path


def run(name, *arguments, **options):
    """What a program prints. It must succeed."""
    command = [program(name), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False
