"""What `simulate` foretells is what real runners then do. rehearsal.py also runs by itself, for any seeds."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("words", [["8", "11"], ["188", "193"], ["279", "279"], ["4", "6", "--now"]])
def test_random_files_and_faults(words, tmp_path):
    # In a process of its own, since it replaces the clock.
    command = [sys.executable, Path(__file__).with_name("rehearsal.py"), *words]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "these differ: []" in done.stdout and "'FAILED" in done.stdout
