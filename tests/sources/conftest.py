"""Each test here has empty caches, and a loopback server in place of the hub and of OpenAI."""

import hashlib
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.downloads.append(self.path)
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        self.server.requests.append(self.path)
        answer = self.server.answers.get(self.path, (404, "EntryNotFound"))
        status, error, body = (200, "", answer) if isinstance(answer, bytes) else (*answer, b"")
        revision = self.path.rpartition("/")[0]
        commit = hashlib.sha1(repr((revision, self.server.answers)).encode()).hexdigest()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", commit)
        self.send_header("X-Error-Code", error)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """`answers` maps a path to content or to (status, the hub's error code); see `requests`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.answers, server.requests, server.downloads = {}, [], []
    url = f"http://127.0.0.1:{server.server_port}"
    for folder in ("work", "temp"):
        (tmp_path / folder).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    for name in ("TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TOKSMITH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TOKSMITH_OPENAI_URL", url)
    monkeypatch.setenv("HF_ENDPOINT", url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # huggingface_hub reads its environment once, on import.
    for name, value in {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }.items():
        monkeypatch.setattr(constants, name, value)

    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def unwritable(tmp_path):
    """A folder that not even root can make, since its parent is a file."""
    (tmp_path / "file").touch()
    return tmp_path / "file" / "folder"
