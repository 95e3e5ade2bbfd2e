"""A folder served by nginx on loopback, with the server's own log of requests."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")

BY_EXTENSION = """
    types { text/html html htm; text/css css; text/plain txt; application/pdf pdf; }
    default_type application/octet-stream;
"""
ALL_HTML = "types {} default_type text/html; charset utf-8;"

_CONFIG = """
daemon off; master_process off; pid {work}/pid; error_log {work}/errors;
events {{ worker_connections 1024; }}
http {{
    {types}
    if_modified_since before;  # as RFC 9110 has it; by default only the exact date gets a 304
    log_format paths '$request_uri'; access_log {work}/access paths;
    client_body_temp_path {work}; proxy_temp_path {work}; fastcgi_temp_path {work};
    uwsgi_temp_path {work}; scgi_temp_path {work};
    server {{ listen 127.0.0.1:{port}; root "{root}"; }}
}}
"""


@dataclass
class Nginx:
    origin: str
    log: Path

    def take_paths(self) -> list[str]:
        """The paths requested since the last call."""
        paths = self.log.read_text(encoding="utf-8").splitlines()
        self.log.write_text("", encoding="utf-8")
        return paths


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serve_folder(root: Path, types: str = BY_EXTENSION) -> Iterator[Nginx]:
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        raise SystemExit("nginx is missing: apt-get install nginx-light")
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        config = _CONFIG.format(work=work, port=port, root=root.resolve(), types=types)
        (work / "config").write_text(config)
        server = subprocess.Popen([program, "-e", work / "errors", "-c", work / "config"])
        try:
            while not (work / "pid").exists():
                if server.poll() is not None:
                    raise SystemExit((work / "errors").read_text())
                time.sleep(0.02)
            yield Nginx(f"http://127.0.0.1:{port}", work / "access")
        finally:
            server.terminate()
            server.wait()
