"""Real nginx, on deploy/nginx.conf with its addresses changed."""

import subprocess
from contextlib import contextmanager

from tests.support import ROOT, free_port, wait_until
from tests.system.tools import answers, program

MAIN_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr info;
events {}
http {
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    access_log /dev/stderr;
    include lossd.conf;
}
"""


@contextmanager
def nginx(replicas, folder, prefix="", upstream="http://lossd"):
    """Gives the address at which it serves the replicas. Its log is `log`, in the folder."""
    address = f"127.0.0.1:{free_port()}"
    url = f"http://{address}{prefix}"
    config = (ROOT / "deploy/nginx.conf").read_text()
    (line,) = (line for line in config.splitlines() if "replica:8000" in line)
    servers = (line.replace("replica:8000", f"127.0.0.1:{each.port}") for each in replicas)
    for old, new in {
        line: "\n".join(servers),
        "listen 8080": f"listen {address}",
        "location / ": f"location {prefix}/ ",
        "http://lossd;": f"{upstream};",
    }.items():
        assert old in config
        config = config.replace(old, new)
    (folder / "lossd.conf").write_text(config)
    (folder / "nginx.conf").write_text(MAIN_CONFIG)
    command = [program("nginx"), "-p", folder, "-c", "nginx.conf"]
    with (folder / "log").open("a") as log, subprocess.Popen(command, stderr=log) as process:
        try:
            wait_until(lambda: process.poll() is not None or answers(f"{url}/healthz"))
            assert process.poll() is None, (folder / "log").read_text()
            yield url
        finally:
            process.terminate()
