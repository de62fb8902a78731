"""Times whole processes, in turns, so that a busy moment hits both sides of a comparison."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

Row = tuple[str, str, str, str]  # The case, duebook's figure, what it is compared with, and the target.
Rows = Iterator[Row]

FLOOR = ("python", "-c", "import sqlite3, subprocess, hashlib, json, argparse")


def ratio(case: str, own: float, other: float, other_name: str, most: float) -> Row:
    verdict = f"{own / other:.2f}× (at most {most:g}×){'' if own / other <= most else ' MISSED'}"
    return case, f"{own * 1000:,.0f} ms", f"{other_name}: {other * 1000:,.0f} ms", verdict


def limit(case: str, own: float, most: float, unit: str) -> Row:
    return case, f"{own:,.0f} {unit}", "", f"at most {most:,} {unit}{'' if own <= most else ' MISSED'}"


def seconds(folder: Path, *command: str | Path) -> float:
    began = time.perf_counter()
    result = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    elapsed = time.perf_counter() - began
    if result.returncode:
        raise SystemExit(f"{command} ended with {result.returncode}: {result.stderr.decode()}")
    return elapsed


def peak_megabytes(folder: Path, *command: str | Path) -> float:
    """Of the largest process. A fresh parent asks, since a child's peak starts from its parent's size."""
    ask = (
        "import os, resource, sys; os.waitpid(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0);"
        "print(); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    printed = subprocess.run(["python", "-c", ask, *command], cwd=folder, capture_output=True, check=True).stdout
    return int(printed.split()[-1]) * 1024 / 1e6


def in_turns(rounds: int, *sides: Callable[[], float]) -> Sequence[float]:
    """The median of each side, after one round that warms the caches."""
    results = [[side() for side in sides] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*results, strict=True)]
