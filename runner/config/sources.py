"""The bytes of a jobs file and its includes. Light enough for an idle start, which only compares a hash."""

import glob
import hashlib
import os
from collections.abc import Sequence
from importlib.machinery import PathFinder
from typing import NamedTuple, Protocol

from ..errors import ConfigError, Problem
from ..version import VERSION

MOST_BYTES = 16 * 1024 * 1024


class Source(NamedTuple):
    path: str
    data: bytes


class Tree(Protocol):
    """Where files come from: the disk, or a git commit. Paths are absolute."""

    def read(self, path: str) -> bytes: ...

    def glob(self, folder: str, pattern: str) -> list[str]: ...


class Disk:
    def read(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read(MOST_BYTES + 1)

    def glob(self, folder: str, pattern: str) -> list[str]:
        _refuse_unreadable(folder, pattern)
        paths = (os.path.join(folder, found) for found in glob.glob(pattern, root_dir=folder, recursive=True))
        return [os.path.normpath(path) for path in paths if not os.path.isdir(path)]


def _refuse_unreadable(folder: str, pattern: str) -> None:
    """glob takes a folder that it cannot read for an empty one, whose jobs would then be removed."""
    parent = os.path.dirname(pattern)
    if parent == pattern:
        return
    _refuse_unreadable(folder, parent)
    is_listed = glob.escape(name := os.path.basename(pattern)) != name
    within = os.path.join(parent, name) if name == "**" else parent
    for found in glob.glob(within, root_dir=folder, recursive=True) if within else [os.curdir]:
        path = os.path.normpath(os.path.join(folder, found))
        is_broken_link = not os.path.exists(path) and glob.escape(within) == within
        if is_broken_link or (os.path.isdir(path) and not os.access(path, os.X_OK | (os.R_OK if is_listed else 0))):
            raise ConfigError([Problem(display_path(path), 1, 1, "`include` cannot read this folder")])


def display_path(path: str) -> str:
    try:
        return path.removeprefix(os.getcwd().rstrip(os.sep) + os.sep)
    except FileNotFoundError:  # The working directory was an old release's.
        return path


def read_source(tree: Tree, path: str, room: int = MOST_BYTES) -> Source:
    try:
        data = tree.read(path)
    except FileNotFoundError:
        message = "no such file; name it with --config, or write one with `duebook init`"
    except OSError as error:
        message = f"cannot read it: {error.strerror}"
    else:
        if len(data) <= room:
            return Source(path, data)
        message = "more than 16 MB of YAML, which is the limit for a file and its includes"
    raise ConfigError([Problem(display_path(path), 1, 1, message)])


def read_includes(tree: Tree, main: Source, patterns: Sequence[str]) -> list[Source]:
    folder = os.path.dirname(main.path)
    paths = {path for pattern in patterns for path in tree.glob(folder, pattern)} - {main.path}
    sources = []
    room = MOST_BYTES - len(main.data)
    for path in sorted(paths):
        sources.append(read_source(tree, path, room))
        room -= len(sources[-1].data)
    return sources


def fingerprint(sources: Sequence[Source]) -> str:
    """Changes with any byte of any file, and with the release that reads them."""
    digest = hashlib.sha256(VERSION.encode())
    for source in sources:
        digest.update(os.fsencode(f"{source.path}\0{len(source.data)}\0"))
        digest.update(source.data)
    return digest.hexdigest()


def fingerprint_on_disk(path: str, patterns: Sequence[str]) -> str | None:
    try:
        main = read_source(Disk(), path)
        return fingerprint([main, *read_includes(Disk(), main, patterns)])
    except ConfigError:
        return None


def holiday_data_version() -> str:
    """Changes when the `holidays` package is upgraded. Importing it to ask would double an idle start."""
    spec = PathFinder.find_spec("holidays")
    return str(os.stat(spec.origin).st_mtime_ns) if spec and spec.origin else ""
