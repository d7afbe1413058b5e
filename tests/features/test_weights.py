"""Getting the encoder's file, from a hub on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from encoders import write_encoder
from projects import Project
from voxflow import Recognizer, VoxflowError
from voxflow.base.errors import UnavailableError
from voxflow.cli import app
from voxflow.config import recipes
from voxflow.features import weights

WANTED = weights.CAM_PLUS_PLUS


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server = self.server
        server.requests.append(f"{self.command} {self.path}")
        if WANTED.file in self.path:
            server.answers.wait()
        found = server.body and self.path == f"/{WANTED.repository}/resolve/{WANTED.revision}/{WANTED.file}"
        self.send_response(200 if found else 404)
        self.send_header("X-Repo-Commit", WANTED.revision)
        self.send_header("ETag", f'"{server.sha256}"')
        self.send_header("Content-Length", str(len(server.body) if found else 0))
        self.end_headers()
        return found

    def do_GET(self):
        if self.do_HEAD():
            self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


def about_the_file(hub):
    return [request.split()[0] for request in hub.requests if WANTED.file in request]


def new_process():
    weights._download.cache_clear()
    recipes._say_once.cache_clear()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.body = write_encoder(tmp_path / "published.onnx").read_bytes()
    server.sha256, server.requests, server.answers = (
        hashlib.sha256(server.body).hexdigest(),
        [],
        threading.Event(),
    )
    server.answers.set()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)
    monkeypatch.setattr(weights, "CAM_PLUS_PLUS", WANTED._replace(sha256=server.sha256))
    new_process()
    yield server
    new_process()
    server.answers.set()
    server.shutdown()
    server.server_close()


def test_the_first_use_downloads_it_and_later_ones_ask_nothing(hub, capsys):
    assert Recognizer().recipe == "fused"
    assert "Apache-2.0" in capsys.readouterr().err
    assert about_the_file(hub).count("GET") == 1
    hub.requests.clear()
    new_process()
    assert weights.encoder_file("").read_bytes() == hub.body
    assert hub.requests == []


def test_fetch_prints_the_file_and_mends_a_damaged_one(hub):
    printed = CliRunner().invoke(app, ["fetch", "encoder"], catch_exceptions=False).stdout.splitlines()[-1]
    path = weights.published_file()
    assert printed == str(path)
    path.write_bytes(hub.body[:100])
    new_process()
    assert weights.published_file().read_bytes() == hub.body


def test_the_setting_comes_before_the_variable_and_that_before_the_hub(hub, encoder, tmp_path, monkeypatch):
    assert weights.encoder_file(str(tmp_path / "published.onnx")) == tmp_path / "published.onnx"
    assert weights.encoder_file("") == encoder
    monkeypatch.setenv("VOXFLOW_ENCODER", "mistyped.onnx")
    with pytest.raises(VoxflowError, match=r"VOXFLOW_ENCODER names .*mistyped\.onnx"):
        Recognizer()
    assert hub.requests == []


@pytest.mark.parametrize("fault", ["offline", "gone", "other bytes", "no answer"])
def test_without_an_encoder_the_default_is_classic_and_says_so_in_one_line(hub, fault, monkeypatch, caplog):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", fault == "offline")
    monkeypatch.setattr(weights, "_ANSWER_S", 0.2 if fault == "no answer" else 30)
    hub.body = {"gone": b"", "other bytes": hub.body[::-1]}.get(fault, hub.body)
    if fault == "no answer":
        hub.answers.clear()
    assert Recognizer().recipe == Recognizer("default").recipe == "classic"
    (line,) = [own.message for own in caplog.records if own.name == "voxflow"]
    assert "\n" not in line
    assert all(words in line for words in ("`classic`", "voxflow fetch encoder", "VOXFLOW_ENCODER"))
    with pytest.raises(UnavailableError, match="voxflow fetch encoder"):
        Recognizer("neural")
    assert bool(hub.requests) == (fault != "offline")
    assert about_the_file(hub) == {"offline": [], "other bytes": ["HEAD", "HEAD", "GET"]}.get(fault, ["HEAD"])


def test_only_a_study_that_needs_it_downloads_it_and_its_jobs_get_the_file(hub, tmp_path):
    project = Project(tmp_path / "project", speakers=3)
    project.study["systems"] = {"recipe": "default"}
    project.plan(run=["overview", "robustness", "phonetic", "antal"])
    assert hub.requests == []
    tasks = project.plan().tasks["extract_features"].values()
    assert {own.front_end.path for own in tasks if own.front_end.embeds} == {str(weights.published_file())}
