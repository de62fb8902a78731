"""The commit that the jobs file's folder is at."""

import subprocess
from contextlib import suppress

_LONGEST_WAIT = 5


def current_commit(folder: str) -> str | None:
    """None without git, a repository or a commit."""
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "-C", folder, "rev-parse", "--verify", "--quiet", "HEAD"]
        found = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LONGEST_WAIT, check=True
        )
        return found.stdout.decode().strip()
    return None
