"""Measures duebook beside its peers: python3 benchmarks/run.py [CASE…]

It installs this checkout and the peers into .venv-bench, and prints a Markdown table.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv-bench"
PEERS = ("apscheduler>=3.11,<4", "sqlalchemy", "cronstable")


def main() -> int:
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    # From a copy, so that no stale build folder of the checkout gets into the wheel.
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(
            ROOT, Path(folder, "duebook"), ignore=shutil.ignore_patterns(".*", "build", "*.egg-info")
        )
        subprocess.run([python, "-m", "pip", "install", "--quiet", f"{copy}[mysql,postgres,web]", *PEERS], check=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith("DUEBOOK_")}
    env["PATH"] = f"{python.parent}{os.pathsep}{env['PATH']}"
    return subprocess.run([python, ROOT / "benchmarks" / "cases.py", *sys.argv[1:]], env=env, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
