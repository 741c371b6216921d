import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mtlib import InputError
from mtlib.data import download, public

CONTENT = b"a,b\n1,5\n" * 1000
DATASET = public.Dataset("A survey", "folder/data.csv", hashlib.sha256(CONTENT).hexdigest())


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        fault, over = self.path.split("/")[1], self.server.over
        if fault == "silent":
            over.wait(5)
            return
        self.send_response(403 if fault == "forbidden" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        half = fault in ("stalled", "truncated")
        if fault != "trickle":
            self.wfile.write(CONTENT[:100] if half else CONTENT[::-1] if fault == "altered" else CONTENT)
        while fault == "trickle" and not over.wait(0.05):
            self.wfile.write(b"a")
        if fault == "stalled":
            over.wait(5)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """Point downloads at a server on loopback that commits the named fault."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.over, server.handle_error = threading.Event(), lambda *_: None
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    monkeypatch.setenv("MTLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("MTLIB_DATA", raising=False)
    monkeypatch.setattr(download, "PATIENCE", 1)

    def use(fault, port=server.server_port):
        monkeypatch.setenv("MTLIB_MIRROR", f"http://127.0.0.1:{port}/{fault}")
        monkeypatch.delenv("MTLIB_OFFLINE", raising=False)

    yield use
    server.over.set()
    server.shutdown()
    server.server_close()


def test_a_download_is_cached(mirror, tmp_path):
    mirror("sound")
    assert public.locate(DATASET).read_bytes() == CONTENT
    mirror("forbidden")
    assert public.locate(DATASET) == tmp_path / "cache" / DATASET.path


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("forbidden", "refused it .403"),
        ("silent", "stalled"),
        ("stalled", "stalled"),
        ("trickle", "stalled"),
        ("truncated", "truncated"),
        ("altered", "was altered"),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(mirror, tmp_path, fault, message):
    mirror(fault)
    with pytest.raises(InputError, match=message) as raised:
        public.locate(DATASET)
    assert isinstance(raised.value, public.Unavailable) == (fault != "altered")
    assert not list(tmp_path.iterdir())


def test_a_refused_connection(mirror, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        mirror("sound", closed.getsockname()[1])
        with pytest.raises(public.Unavailable, match="connection was refused"):
            public.locate(DATASET)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def checkout(monkeypatch, tmp_path):
    """An empty checkout, with the folders of the lookup order."""
    (tmp_path / "_toc.yml").touch()
    (tmp_path / "chosen").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MTLIB_DATA", str(tmp_path / "chosen"))
    monkeypatch.setenv("MTLIB_CACHE", str(tmp_path / "cache"))
    return tmp_path


def test_the_lookup_order_and_a_wrong_hash(checkout):
    for folder in ("cache", "data", "chosen"):
        path = checkout / folder / DATASET.path
        path.parent.mkdir(parents=True)
        path.write_bytes(CONTENT)
        assert public.locate(DATASET) == path
    path.write_bytes(b"other")
    with pytest.raises(InputError, match="SHA-256"):
        public.locate(DATASET)


def test_the_stand_in_replaces_missing_data_but_never_wrong_data(checkout):
    with pytest.raises(public.Unavailable):
        public.load("big5")
    with pytest.warns(UserWarning, match="STAND-IN"):
        assert public.load("big5", stand_in=True).subject.stand_in
    assert public.wording() == {}
    (checkout / "data" / "BIG5").mkdir(parents=True)
    (checkout / "data" / "BIG5" / "data.csv").write_text("E1\n1\n")
    with pytest.raises(InputError, match="SHA-256"):
        public.load("big5", stand_in=True)


def test_the_confirmation_lot_is_not_loaded():
    with pytest.raises(InputError, match="sealed confirmation lot"):
        public.load("ecr")
