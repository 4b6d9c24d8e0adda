"""Each test here has empty caches, and a loopback server in place of the hub and of OpenAI."""

import hashlib
import json
import re
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from huggingface_hub import constants

from toksmith._loading.hub import client

ABSENT = (404, "EntryNotFound")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.downloads.append(self.path)
        body = self.do_HEAD()
        self.wfile.write(body[: self.server.cut_after])

    def do_HEAD(self):
        self.server.requests.append(self.path)
        forced = self.server.on_request(self)
        commit, answer = self.look_up()
        answer = forced or answer
        status, error, body = (200, "", answer) if isinstance(answer, bytes) else (*answer, b"")
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", commit)
        self.send_header("X-Error-Code", error)
        self.end_headers()
        return body

    def look_up(self):
        """Each state of a branch's answers is a commit, which is served from then on."""
        server = self.server
        route = r"(/api/models)?(/[^/]+/[^/]+)/(resolve|tree|revision)/([^/?]+)/?([^?]*)(.*)"
        if not (match := re.fullmatch(route, self.path)):
            return "", server.answers.get(self.path, ABSENT)
        _, repository, kind, revision, name, query = match.groups()
        name, commit = unquote(name), revision
        if revision not in server.commits:
            branch = f"{repository}/resolve/{revision}/"
            files = {p[len(branch) :]: a for p, a in server.answers.items() if p.startswith(branch)}
            commit = hashlib.sha1(repr((branch, files)).encode()).hexdigest()
            server.commits[commit] = files
        files = server.commits[commit]
        if kind == "resolve":
            return commit, files.get(name, ABSENT)
        if kind == "revision":
            siblings = [{"rfilename": path} for path in files]
            info = {"id": repository[1:], "sha": commit, "siblings": siblings}
            return commit, json.dumps(info).encode()
        return commit, listing(files, name and f"{name}/", "recursive=true" in query.lower())

    def log_message(self, *_):
        pass


def listing(files, folder, is_recursive):
    entries = {}
    for path, data in files.items():
        if path.startswith(folder) and isinstance(data, bytes):
            shown = path if is_recursive else folder + path[len(folder) :].partition("/")[0]
            kind = "file" if shown == path else "directory"
            oid = hashlib.sha1(data).hexdigest()
            entries[shown] = {"type": kind, "path": shown, "size": len(data), "oid": oid}
    return json.dumps(list(entries.values())).encode() if entries else ABSENT


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """`answers` maps a path to content or to (status, the hub's error code); see `requests`.

    `on_request` is called before each answer, and may return another in its place.
    """
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.answers, server.commits, server.requests, server.downloads = {}, {}, [], []
    server.on_request, server.cut_after = lambda _: None, None
    monkeypatch.setattr(client, "PAUSES", (0, 0, 0))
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
