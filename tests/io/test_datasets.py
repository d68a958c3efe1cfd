"""Name lookup and downloads. Downloads use only a server that the test starts on loopback."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from aco import grid, tsp
from aco.io import datasets

MAP_DATA = b"type octile\nheight 1\nwidth 3\nmap\n.@.\n"


def test_unknown_name_suggests_close_match():
    with pytest.raises(FileNotFoundError, match="did you mean 'u_trap'"):
        grid.load("utrap")
    with pytest.raises(FileNotFoundError, match="did you mean 'berlin52'"):
        tsp.load("berlin25")


def test_registry_checksums_match_public_files(public):
    entries = {public / key: entry for key, entry in datasets.load_registry().items()}
    local_entries = {path: entry for path, entry in entries.items() if path.exists()}
    for path, entry in local_entries.items():
        assert hashlib.sha256(path.read_bytes()).hexdigest() == entry.sha256
    assert len(local_entries) >= 80


def test_registry_has_optima_and_unique_fingerprints():
    entries = {Path(key).stem: entry for key, entry in datasets.load_registry().items()}
    unknown = [name for name in tsp.names(public=True) if entries[name].optimum is None]
    assert unknown == ["xray14012_1", "xray14012_2"]
    fingerprints = [entry.fingerprint for entry in entries.values() if entry.fingerprint]
    assert len(set(fingerprints)) == len(fingerprints) == 132
    assert "classic20" in grid.names(public=True)


@pytest.fixture
def served_path(tmp_path, monkeypatch):
    """Serve the registry's only file from a loopback server, and yield that file's path."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    entry = datasets.PublicFile(
        url=f"http://127.0.0.1:{server.server_port}/remote.map",
        sha256=hashlib.sha256(MAP_DATA).hexdigest(),
    )
    monkeypatch.setattr(datasets, "load_registry", lambda: {"movingai/tiny.map": entry})
    monkeypatch.setattr(datasets, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.delenv("ACO_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield tmp_path / "remote.map"
    server.shutdown()
    server.server_close()


def test_download_is_cached(served_path):
    served_path.write_bytes(MAP_DATA)
    assert grid.load("tiny").walls.tolist() == [[False, True, False]]
    served_path.unlink()
    assert grid.load("Tiny.map").shape == (1, 3)


def test_checksum_mismatch_raises(served_path, tmp_path):
    served_path.write_bytes(MAP_DATA.replace(b"@", b"."))
    with pytest.raises(FileNotFoundError, match="checksum"):
        grid.load("tiny")
    assert not list((tmp_path / "cache").rglob("*.map"))


def test_failed_download_names_url_and_destination(served_path, tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match=r"remote\.map.*movingai/tiny\.map.*ACO_DATA"):
        grid.load("tiny")
    (tmp_path / "data" / "movingai").mkdir(parents=True)
    (tmp_path / "data" / "movingai" / "tiny.map").write_bytes(MAP_DATA)
    monkeypatch.setenv("ACO_DATA", str(tmp_path / "data"))
    assert grid.load("tiny").shape == (1, 3)
