"""Resolve a name to a file: on disk, in the package, under ACO_DATA, or by download."""

import os
import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from aco.io.writing import PathLike

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]


class PublicFile(NamedTuple):
    """An entry of public.toml."""

    url: str
    sha256: str
    fingerprint: str | None = None  # identifies any copy of a TSP instance
    optimum: float | None = None
    real_optimum: float | None = None


@cache
def get_bundled_directory(relative_path: str) -> Path:
    """Return a data directory: inside the package in a wheel, beside it in a checkout."""
    directory = PACKAGE_DIRECTORY / relative_path
    return directory if directory.is_dir() else PACKAGE_DIRECTORY.parent / relative_path


@cache
def load_registry() -> dict[str, PublicFile]:
    """Return the public benchmark files, keyed by their paths relative to ACO_DATA."""
    text = (PACKAGE_DIRECTORY / "io" / "public.toml").read_text("utf-8")
    registry = {}
    for source in tomllib.loads(text)["source"]:
        for filename, metadata in source["files"].items():
            url = source["url"] + metadata.pop("url_path", "{}").format(filename)
            registry[f"{source['directory']}/{filename}"] = PublicFile(url=url, **metadata)
    return registry


def index_by_name(paths: Iterable[PathLike], suffixes: tuple[str, ...]) -> dict[str, PathLike]:
    """Return the paths that have one of `suffixes`, keyed by filename without that suffix."""
    return {
        Path(path).name.removesuffix(suffix): path
        for path, suffix in product(paths, suffixes)
        if str(path).endswith(suffix)
    }


def find_file(source: PathLike, bundled_directory: str, suffixes: tuple[str, ...]) -> Path:
    """Return the file that a path or a dataset name refers to, downloading it if necessary."""
    # Path's own methods raise on "~draft.txt", and on a name that is too long.
    query = os.path.expanduser(source)  # noqa: PTH111
    if os.path.isfile(query):  # noqa: PTH113
        return Path(query)
    root = os.environ.get("ACO_DATA", "")
    patterns = ("*", "*/*", "*/*/*") if root else ()
    local_paths = (
        path for pattern in patterns for path in sorted(Path(root).expanduser().glob(pattern))
    )
    known_names = set()
    for paths in (get_bundled_directory(bundled_directory).iterdir(), local_paths, load_registry()):
        for name, path in index_by_name(paths, suffixes).items():
            known_names.add(name)
            if query.lower() in (name.lower(), Path(path).name.lower()):
                # Registry keys are strings; files on disk are Path objects.
                return download_file(path) if isinstance(path, str) else Path(path)
    suggestions = get_close_matches(query[:100], known_names)
    hint = f"; did you mean {' or '.join(map(repr, suggestions))}?" if suggestions else ""
    raise FileNotFoundError(f"{query[:200]!r} is neither a file nor a known name{hint}")


def download_file(registry_key: str) -> Path:
    """Return the cached copy of a public file, downloading and verifying it on first use."""
    import pooch

    entry = load_registry()[registry_key]
    path = user_cache_path("aco-lab") / "data" / registry_key
    try:
        pooch.retrieve(entry.url, f"sha256:{entry.sha256}", path.name, path.parent)
    except (OSError, ValueError) as error:
        cause = "checksum mismatch" if "SHA256" in str(error) else type(error).__name__
        raise FileNotFoundError(
            f"could not download {path.name} ({cause}). Download {entry.url} and save it as "
            f"{path}, or as {registry_key} under the directory in the environment variable ACO_DATA"
        ) from error
    return path
