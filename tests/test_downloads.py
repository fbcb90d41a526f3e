import hashlib
import io
import socket
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from PIL import Image
from support.pictures import fairface_parquet

from fewface.downloads import Download, Zipped
from fewface.errors import FewfaceError
from fewface.photos.unpacking import unpack_fairface, unpack_lfw

BODY = bytes(range(256)) * 2000
CHECKSUM = hashlib.sha256(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.ranges.append(self.headers.get("Range"))
        whole = self.server.files.get(self.path, BODY)
        resumes = self.headers.get("Range") and self.path != "/no-ranges"
        body = whole[int(self.headers["Range"][6:-1]) :] if resumes else whole
        self.send_response(404 if self.path == "/missing" else 206 if resumes else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Type", "text/html" if self.path == "/login" else "x/binary")
        self.end_headers()
        breaks = self.path in ("/flaky", "/no-ranges") and len(self.server.ranges) == 1
        self.wfile.write(body[: len(body) // 2] if breaks else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWFACE_CACHE", str(tmp_path))
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.ranges, http.files, http.url = [], {}, f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def test_a_file_is_fetched_once(server):
    download = Download("file", f"{server.url}/file", CHECKSUM)
    assert download.fetch().read_bytes() == download.fetch().read_bytes() == BODY
    assert len(server.ranges) == 1


@pytest.mark.parametrize("path", ["flaky", "no-ranges"])
def test_a_broken_off_download_is_completed(server, path):
    download = Download("file", f"{server.url}/{path}")
    with pytest.raises(FewfaceError):
        download.fetch()
    assert not download.path.exists()
    assert download.fetch().read_bytes() == BODY
    assert server.ranges[1].startswith("bytes=")


@pytest.mark.parametrize(
    ("path", "checksum", "reason"),
    [("file", "0" * 64, "checksum"), ("missing", None, "404"), ("login", None, "web page")],
)
def test_a_wrong_file_is_not_kept(server, path, checksum, reason):
    download = Download("file", f"{server.url}/{path}", checksum)
    with pytest.raises(FewfaceError, match=reason):
        download.fetch()
    assert not download.path.exists()


def test_an_unreachable_host_gives_the_url_and_the_place(server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        download = Download("file", f"http://127.0.0.1:{unheard.getsockname()[1]}/file")
        with pytest.raises(FewfaceError) as failure:
            download.fetch()
        assert download.url in str(failure.value)
        assert str(download.path) in str(failure.value)
        download.path.write_bytes(b"by hand")
        assert download.fetch().read_bytes() == b"by hand"


def test_identity_survives_the_download_but_not_a_swap(server):
    download = Download("file", f"{server.url}/file")
    before = download.identity()
    download.fetch()
    assert download.identity() == before
    download.path.write_bytes(b"other weights")
    assert download.identity() != before


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_two_files_come_out_of_one_zip_wherever_they_lie_in_it(server, tmp_path):
    members = {"a.onnx": BODY, "pack/b.onnx": b"b", "../escaped": b""}
    server.files["/pack.zip"] = zipped(members)
    for file, content in (("a.onnx", BODY), ("b.onnx", b"b")):
        download = Zipped(file, f"{server.url}/pack.zip", hashlib.sha256(content).hexdigest())
        before = download.identity()
        assert (download.fetch().read_bytes(), download.identity()) == (content, before)
    assert len(server.ranges) == 1
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (zipped({"a.onnx": b"other"}), "checksum"),
        (zipped({}), "holds no a.onnx"),
        (BODY, "damaged"),
    ],
    ids=["swapped", "missing", "no zip"],
)
def test_a_wrong_file_in_a_zip_is_not_kept(server, content, reason):
    server.files["/pack.zip"] = content
    download = Zipped("a.onnx", f"{server.url}/pack.zip", CHECKSUM)
    with pytest.raises(FewfaceError, match=reason):
        download.fetch()
    assert not download.path.exists()


def test_fairface_gives_all_of_the_rarest_ages_and_then_the_rest_in_order(server, tmp_path):
    ages = np.full(5200, 3)
    ages[[10, 3000, 5100]], ages[4999] = 0, 8
    server.files["/fairface"] = fairface_parquet([b"%d" % n for n in range(1, 5201)], ages)
    unpack_fairface(Download("file", f"{server.url}/fairface").fetch(), tmp_path / "out")
    found = {path.name: int(path.read_bytes()) for path in (tmp_path / "out").iterdir()}
    assert found == {f"{n}.jpg": n for n in (*range(1, 2399), 3001, 5000)}
    with pytest.raises(FewfaceError, match="damaged"):
        unpack_fairface(Download("other", f"{server.url}/file").fetch(), tmp_path / "out")


def test_lfw_is_unpacked_and_cannot_write_elsewhere(tmp_path):
    def archive(name):
        with tarfile.open(tmp_path / "lfw.tgz", "w:gz") as tar:
            member = tarfile.TarInfo(name)
            member.size = 1
            tar.addfile(member, io.BytesIO(b"x"))
        return tmp_path / "lfw.tgz"

    unpack_lfw(archive("lfw/Ann/Ann_0001.jpg"), tmp_path / "out")
    assert (tmp_path / "out/Ann/Ann_0001.jpg").read_bytes() == b"x"
    with pytest.raises(FewfaceError):
        unpack_lfw(archive("lfw/../escaped"), tmp_path / "out")
    assert not (tmp_path / "escaped").exists()


def test_the_sample_is_whole_and_no_photo_is_sheared(sample):
    counts = {role.name: len(list(role.rglob("*.png"))) for role in sample.iterdir()}
    assert counts == {"photos": 12, "test": 188, "reference": 200}
    for path in sample.rglob("*.png"):
        rows = np.asarray(Image.open(path), float)
        steps = [np.abs(rows[1:] - np.roll(rows[:-1], shift, 1)).mean() for shift in (-1, 0, 1)]
        assert np.argmin(steps) == 1, path
