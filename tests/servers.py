"""Real `lifebelt` processes, on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

LIFEBELT = str(Path(sys.executable).with_name("lifebelt"))
# `httpx.get` loads every certificate on each call, which would keep a core busy while polling.
POLLER = httpx.Client(headers={"connection": "close"})


def run_process(*arguments, cwd=None, stdin=None, **environment):
    return subprocess.run(
        [LIFEBELT, *map(str, arguments)],
        cwd=cwd,
        input=stdin,
        env={**os.environ, **environment},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


def needs(found, what):
    """Skips without `found`, except in CI, which must have installed it."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=60):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def answers(url):
    try:
        return POLLER.get(url).is_success
    except httpx.TransportError:
        return False


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    log_path: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def log(self):
        return self.log_path.read_text()

    def metric(self, series):
        lines = POLLER.get(f"{self.url}/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"{series} "))

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)


@contextmanager
def running(model, *arguments, port=None, cwd=None, **environment):
    port = port or free_port()
    command = [LIFEBELT, "serve", "--model", str(model), "--port", str(port), *arguments]
    workers = int(arguments[arguments.index("--workers") + 1]) if "--workers" in arguments else 1
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            command, cwd=cwd, env={**os.environ, **environment}, stdout=log, stderr=log
        )
        server = Server(process, port, Path(log.name))

        def ready():
            assert process.poll() is None, server.log()
            return server.log().count("startup complete") >= workers and answers(
                f"{server.url}/v2/health/live"
            )

        try:
            eventually(ready)
            yield server
        finally:
            process.terminate()
            process.wait(60)


@contextmanager
def nginx(folder, ports, prefix="/"):
    """A proxy set up as docs/reference/service.md advises. Yields its URL."""
    program = needs(shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"), "nginx")
    port = free_port()
    servers = " ".join(f"server 127.0.0.1:{each} max_fails=0;" for each in ports)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {" ".join(f"{kind}_temp_path temp;" for kind in kinds)}
            upstream lifebelt {{ {servers} keepalive 16; }}
            server {{
                listen 127.0.0.1:{port};
                location {prefix} {{
                    proxy_pass http://lifebelt/;
                    proxy_http_version 1.1;
                    proxy_set_header Connection "";
                    proxy_next_upstream error timeout non_idempotent;
                }}
            }}
        }}""")
    process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"])
    try:
        eventually(lambda: answers(f"http://127.0.0.1:{port}{prefix}health"))
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait(60)
