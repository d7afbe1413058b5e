import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from voxflow.base.errors import VoxflowError
from voxflow.corpus import fetch as module
from voxflow.corpus.fetch import CORPORA, OpenCorpus, fetch

FILES = {"set/anna/1.wav": b"one" * 50_000, "set/ben/1.wav": b"two"}


def zipped(files, *, mode=0o100644):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.mkdir("set")
        for name, content in files.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = mode << 16
            archive.writestr(info, content)
    return data.getvalue()


def tarred(files, *, kind=tarfile.REGTYPE):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.type, info.size, info.linkname = kind, len(content), "../mine.txt"
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


@pytest.fixture
def serve(monkeypatch):
    """Replaces the table with one corpus, `tiny`, on a loopback server. Returns the list of requests."""
    answer, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(answer["status"])
            self.send_header("Content-Length", str(answer["length"]))
            self.end_headers()
            self.wfile.write(answer["body"])

        def log_message(self, *args):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(module, "CORPORA", {})

    def publish(archive, *, body=None, status=200):
        answer.update(body=archive if body is None else body, status=status, length=len(archive))
        url = f"http://127.0.0.1:{server.server_port}/tiny"
        digest = hashlib.sha256(archive).hexdigest()
        module.CORPORA["tiny"] = OpenCorpus(
            "Two voices", "[bold]Tests", "CC0", url, digest, len(archive), "set"
        )
        return requests

    yield publish
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_corpus_arrives_whole_with_its_licence(serve, tmp_path, capsys, pack):
    serve(pack(FILES))
    root = fetch("tiny", tmp_path / "new folder")
    assert root == tmp_path / "new folder/tiny/set"
    assert {name: (root.parent / name).read_bytes() for name in FILES} == FILES
    assert [path.name for path in (tmp_path / "new folder").iterdir()] == ["tiny"]
    assert "Licence: CC0" in (root.parent / "SOURCE.md").read_text()
    out, err = capsys.readouterr()
    assert out == ""
    assert "[bold]Tests" in err
    assert err.index("Licence: CC0") < err.index("━")


def test_a_second_fetch_downloads_nothing_and_keeps_edits(serve, tmp_path):
    requests = serve(zipped(FILES))
    root = fetch("tiny", tmp_path)
    (root / "ben/1.wav").write_bytes(b"edited")
    assert fetch("tiny", tmp_path) == root
    assert len(requests) == 1
    assert (root / "ben/1.wav").read_bytes() == b"edited"


@pytest.mark.parametrize("mine", ["tiny", "tiny/set/ben/1.wav", "tiny/SOURCE.md"])
def test_a_users_files_are_never_replaced(serve, tmp_path, mine):
    requests = serve(zipped(FILES))
    (tmp_path / mine).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / mine).write_text("mine")
    with pytest.raises(VoxflowError, match="already exists"):
        fetch("tiny", tmp_path)
    assert (tmp_path / mine).read_text() == "mine"
    assert not requests


def test_an_empty_folder_is_used(serve, tmp_path):
    serve(zipped(FILES))
    (tmp_path / "tiny").mkdir()
    assert (fetch("tiny", tmp_path) / "ben/1.wav").read_bytes() == b"two"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"body": zipped(FILES).replace(b"two", b"owt")}, "wrong checksum"),
        ({"body": zipped(FILES)[:1000]}, "connection failed"),
        ({"status": 404}, "answered 404"),
    ],
)
def test_a_failed_download_leaves_nothing_and_can_be_repeated(serve, tmp_path, capsys, fault, message):
    serve(zipped(FILES), **fault)
    with pytest.raises(VoxflowError, match=message):
        fetch("tiny", tmp_path)
    assert "Licence" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
    serve(zipped(FILES))
    assert fetch("tiny", tmp_path).is_dir()


@pytest.mark.parametrize(
    "fault", ["zip up", "tar up", "absolute", "zip link", "symlink", "hard link", "junk"]
)
def test_unpacking_stays_inside_the_folder(serve, tmp_path, fault):
    archive = {
        "zip up": zipped({"../../../out.txt": b"x"}),
        "tar up": tarred({"set/../../../../out.txt": b"x"}),
        "absolute": tarred({str(tmp_path / "out.txt"): b"x"}),
        "zip link": zipped({"set/link": b"../mine.txt"}, mode=0o120777),
        "symlink": tarred({"set/link": b""}, kind=tarfile.SYMTYPE),
        "hard link": tarred({"set/link": b""}, kind=tarfile.LNKTYPE),
        "junk": b"not an archive",
    }[fault]
    serve(archive)
    with pytest.raises(VoxflowError, match="cannot be unpacked" if fault == "junk" else "leads outside"):
        fetch("tiny", tmp_path / "data")
    assert list(tmp_path.rglob("*")) == [tmp_path / "data"]


def test_a_folder_that_cannot_be_made_is_named(serve, tmp_path):
    serve(zipped(FILES))
    (tmp_path / "file").write_text("mine")
    with pytest.raises(VoxflowError, match=r"Cannot write .*file"):
        fetch("tiny", tmp_path / "file")


def test_a_misspelt_name_gets_the_nearest(serve, tmp_path):
    serve(zipped(FILES))
    with pytest.raises(VoxflowError, match=r"Did you mean tiny\?"):
        fetch("Tinny", tmp_path)


def test_every_corpus_has_a_secure_address_and_a_full_checksum():
    assert "timit-sample" in CORPORA
    for corpus in CORPORA.values():
        assert corpus.url.startswith("https://")
        assert len(bytes.fromhex(corpus.sha256)) == 32
