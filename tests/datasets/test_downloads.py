"""Finding and downloading source files, against a server on this machine."""

import hashlib
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from automlk import plugin
from automlk.cli.datasets import app
from automlk.data import downloads
from automlk.data.catalogue import load_dataset
from automlk.data.downloads import is_present, locate
from automlk.errors import AutomlkError, InputError
from automlk.plugin.registry import Registry

CONTENT = b"a,b\n1,2\n" * 1000


def source(url=None, content=CONTENT, path="toy/table.csv"):
    return plugin.SourceFile(path, hashlib.sha256(content).hexdigest(), url)


def put(path, content=CONTENT):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def quiet(message):
    pass


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/gone":
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"/whole": CONTENT, "/cut": CONTENT[:100], "/altered": CONTENT[::-1]}[self.path])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def deaf():
    """A port of our own that refuses connections until it is told to listen."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield port, f"http://127.0.0.1:{port.getsockname()[1]}/table.csv"


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("AUTOMLK_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("AUTOMLK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_a_file_is_downloaded_once(server, tmp_path):
    file, notices = source(f"{server.url}/whole"), []
    assert not is_present(file)
    assert locate(file, notices.append) == locate(file, notices.append) == tmp_path / "cache/toy/table.csv"
    assert (tmp_path / "cache/toy/table.csv").read_bytes() == CONTENT
    assert is_present(file)
    assert server.requests == ["/whole"]
    assert notices == [f"Downloading toy/table.csv from {file.url}"]


def test_the_data_folder_comes_before_the_cache(tmp_path):
    put(tmp_path / "cache/toy/table.csv")
    assert put(tmp_path / "data/toy/table.csv") == locate(source(), quiet)


@pytest.mark.parametrize("path", ["toy/table.csv.gz", "toy/table.csv"])
def test_an_alternative_serves_without_a_download(server, tmp_path, path):
    file = replace(source(f"{server.url}/whole"), alternatives=(source(content=b"packed", path=path),))
    assert put(tmp_path / "data" / path, b"packed") == locate(file, quiet)
    assert server.requests == []


@pytest.mark.parametrize("folder", ["data", "cache"])
@pytest.mark.parametrize("content", [b"", CONTENT[:-1], CONTENT[::-1]], ids=["empty", "cut", "altered"])
def test_a_wrong_copy_is_named_and_left_alone(server, tmp_path, folder, content):
    file, copy = source(f"{server.url}/whole"), put(tmp_path / folder / "toy/table.csv", content)
    with pytest.raises(InputError, match=r"truncated or altered.*Delete it") as caught:
        locate(file, quiet)
    assert str(copy) in str(caught.value)
    assert copy.read_bytes() == content
    assert not is_present(file)


@pytest.mark.parametrize(
    ("route", "cause"), [("gone", "answered 404"), ("cut", "connection failed|truncated"), ("altered", "altered")]
)
def test_a_failed_download_leaves_nothing_in_the_cache(server, tmp_path, route, cause):
    with pytest.raises(InputError, match=cause):
        locate(source(f"{server.url}/{route}"), quiet)
    assert list((tmp_path / "cache/toy").iterdir()) == []


def test_a_silent_server_is_given_up_on(deaf, monkeypatch):
    port, url = deaf
    port.listen()
    monkeypatch.setattr(downloads, "_TIMEOUTS", (0.1, 0.1))
    with pytest.raises(InputError, match="connection failed"):
        locate(source(url), quiet)


def test_an_unwritable_cache_is_not_blamed_on_the_network(server, tmp_path):
    put(tmp_path / "cache")
    with pytest.raises(AutomlkError, match="Cannot write"):
        locate(source(f"{server.url}/whole"), quiet)


def test_a_mistyped_data_folder_is_pointed_out(tmp_path, monkeypatch):
    monkeypatch.setenv("AUTOMLK_DATA", str(tmp_path / "dtaa"))
    notices = []
    with pytest.raises(InputError, match="no address"):
        locate(source(), notices.append)
    assert "dtaa, which is not a folder" in notices[0]


class Toy(plugin.Dataset):
    title, size, source, credit = "A toy", "2 rows", "a test", "nobody in particular " * 9

    def __init__(self, name, *files):
        self.name, self.files = name, files

    def load(self, paths, split, track):
        return (split, track)


def registry_of(*datasets):
    registry = Registry()
    registry.plugins["dataset"].update({dataset.name: dataset for dataset in datasets})
    return registry


def test_offline_the_error_gives_every_way_out(deaf, tmp_path):
    _, url = deaf
    remote = Toy("remote", source(url))
    with pytest.raises(InputError) as caught:
        load_dataset(remote, 0, "prior", registry_of(remote, Toy("shipped")), quiet)
    for part in (url, tmp_path / "cache/toy/table.csv", tmp_path / "data/toy/table.csv", "--dataset shipped"):
        assert str(part) in str(caught.value)


def test_a_negative_split_is_refused_before_any_download(server):
    toy = Toy("toy", source(f"{server.url}/whole"))
    with pytest.raises(InputError, match="no split -1"):
        load_dataset(toy, -1, "prior", registry_of(toy), quiet)
    assert server.requests == []
    assert load_dataset(toy, 2, "prior", registry_of(toy), quiet) == ((2, "prior"), [locate(toy.files[0], quiet)])


def test_the_command_lists_and_fetches(server, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(Registry, "discover", lambda: registry_of(Toy("toy", source(f"{server.url}/whole"))))
    run = CliRunner().invoke
    listing = run(app, []).stdout
    assert "toy  (not present)" in listing
    assert listing.count("nobody") == 9
    assert max(map(len, listing.splitlines())) <= 80
    assert "toy is ready" in run(app, ["fetch", "toy"]).stdout
    assert "toy  (present)" in run(app, []).stdout
    assert "Did you mean 'toy'?" in str(run(app, ["fetch", "tyo"]).exception)
