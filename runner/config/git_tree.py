"""The files of a git commit, for `plan --against`."""

import fnmatch
import os
import subprocess

from ..errors import UsageError
from ..text import one_line


class GitTree:
    def __init__(self, folder: str, ref: str) -> None:
        self._folder = folder
        commit = self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}", doing=f"find {ref!r}")
        self._blobs = {}
        top = os.path.join(folder, os.fsdecode(self._git("rev-parse", "--show-cdup").strip()))
        for entry in self._git("ls-tree", "-r", "-z", "--full-tree", commit.decode().strip()).split(b"\0")[:-1]:
            details, _, name = entry.partition(b"\t")
            _, kind, blob = details.decode().split()
            if kind == "blob":
                self._blobs[os.path.normpath(os.path.join(top, os.fsdecode(name)))] = blob

    def has(self, path: str) -> bool:
        return path in self._blobs

    def read(self, path: str) -> bytes:
        return self._git("cat-file", "blob", self._blobs[path])

    def glob(self, folder: str, pattern: str) -> list[str]:
        wanted = os.path.relpath(os.path.join(folder, pattern), folder).split(os.sep)
        return [path for path in self._blobs if _matches(os.path.relpath(path, folder).split(os.sep), wanted)]

    def _git(self, *arguments: str, doing: str = "read the commit") -> bytes:
        try:
            result = subprocess.run(["git", "-C", self._folder, *arguments], capture_output=True, check=False)
        except FileNotFoundError:
            raise UsageError("--against needs git, which is not on PATH") from None
        if result.returncode:
            raise UsageError(f"git cannot {doing}: {one_line(result.stderr.decode(errors='replace'))}")
        return result.stdout


def _matches(parts: list[str], wanted: list[str]) -> bool:
    """As `glob` matches on disk: ** spans folders, and no wildcard matches a leading dot."""
    if not parts or not wanted:
        return not parts and not wanted
    visible = not parts[0].startswith(".")
    if wanted[0] == "**":
        return _matches(parts, wanted[1:] or ["*"]) or (visible and _matches(parts[1:], wanted))
    named = (visible or wanted[0].startswith(".")) and fnmatch.fnmatchcase(parts[0], wanted[0])
    return named and _matches(parts[1:], wanted[1:])
