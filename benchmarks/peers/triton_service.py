"""Lay out a model repository in the working directory, then become the Triton server.

The server binary runs the models directly: PyTriton's own API would add a hop through ZeroMQ.
"""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from benchmarks.peers import formulas

TRITON = Path(sysconfig.get_path("platlib"), "pytriton", "tritonserver")
CONFIG = """
backend: "python"
input {{ name: "labels" data_type: TYPE_INT64 dims: [-1] }}
input {{ name: "logits" data_type: TYPE_FP64 dims: {dims} }}
output {{ name: "cost" data_type: TYPE_FP64 dims: [1] }}
output {{ name: "losses" data_type: TYPE_FP64 dims: [-1] }}
output {{ name: "gradients" data_type: TYPE_FP64 dims: {dims} }}
instance_group {{ kind: KIND_CPU }}
"""


def add_model(folder: Path) -> None:
    (folder / "1").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("triton_model.py"), folder / "1" / "model.py")
    shutil.copy(formulas.__file__, folder / "1")
    dims = [-1, -1] if folder.name.startswith("categorical") else [-1]
    (folder / "config.pbtxt").write_text(CONFIG.format(dims=dims))


def add_backend(folder: Path) -> None:
    """The wheel keeps a stub for each Python version apart from the backend that needs it."""
    stubs = TRITON / "python_backend_stubs" / sysconfig.get_python_version()
    folder.mkdir(parents=True)
    for file in [*(TRITON / "backends" / "python").iterdir(), *stubs.iterdir()]:
        (folder / file.name).symlink_to(file)


def serve(port: int) -> None:
    models, backends = Path.cwd() / "models", Path.cwd() / "backends"
    add_backend(backends / "python")
    for name in formulas.LOSSES:
        add_model(models / name)
    # The backend embeds an interpreter, which finds its library and packages through these.
    os.environ["LD_LIBRARY_PATH"] = sysconfig.get_config_var("LIBDIR")
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    command = [
        str(TRITON / "bin" / "tritonserver"),
        f"--model-repository={models}",
        f"--backend-directory={backends}",
        "--disable-auto-complete-config",
        "--http-address=127.0.0.1",
        f"--http-port={port}",
        "--allow-grpc=false",
        "--allow-metrics=false",
    ]
    os.execv(command[0], command)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
