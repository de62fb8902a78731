"""What the copiers of the kinds of database share."""

import os
import subprocess
from collections.abc import Mapping, Sequence

from ...errors import ActionError
from ...process import native
from ..base import search_path

NO_TABLES = "the database has no tables, so it is not worth a copy that would replace older ones"


def find_tool(*names: str) -> str:
    """The first of them that is on the action's PATH."""
    for name in names:
        if found := native.which(name, search_path(os.getcwd(), os.environ)):
            return found
    path = os.environ.get("PATH", os.defpath)
    raise ActionError(f"`backup` needs {' or '.join(names)}; install the database's client programs on PATH={path}")


def run_tool(command: Sequence[str], failure: str, variables: Mapping[str, str] | None = None) -> None:
    """A password goes in `variables`: every user of the host can read a command line."""
    env = {**os.environ, **(variables or {})}
    result = subprocess.run(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    said = result.stderr.decode(errors="replace")
    print(said, end="")
    if result.returncode:
        raise ActionError(f"{failure}: {said.strip() or native.describe_exit(result.returncode)}")
