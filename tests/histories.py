"""Plays random histories of a book, and prints the shortest form of each kind that fails.

python tests/histories.py --histories 10000 --seed 1 [--kind corrections|periods] [--replay sqlite|postgres]
"""

import argparse
import math
import sys
import time
from collections import Counter
from contextlib import ExitStack
from functools import partial

from history import shrinking
from history.playing import KINDS, play, replay


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="of the first history; the others count on from it")
    parser.add_argument("--kind", choices=KINDS, default="book")
    parser.add_argument("--replay", choices=["sqlite", "postgres"], help="also through the store, and compare")
    parser.add_argument("--show", type=int, default=1, help="how many to shrink and print, of each kind that fails")
    parser.add_argument("--minutes", type=float, default=math.inf, help="stop early, after that long")
    options = parser.parse_args()
    until, played = time.monotonic() + 60 * options.minutes, 0
    with ExitStack() as stack:
        player, failures = partial(_player(options.replay, stack), kind=options.kind), Counter()
        while played < options.histories and time.monotonic() < until:
            seed, played = options.seed + played, played + 1
            if fault := shrinking.fault_of(player, steps := KINDS[options.kind].history(seed)):
                failures[kind := shrinking.kind_of(fault)] += 1
                if failures[kind] <= options.show:
                    print(f"seed {seed}:", shrinking.report(*shrinking.shrunk(player, steps, fault)), flush=True)
    print(f"{played} histories, of which {failures.total()} failed", dict(failures) or "")
    return 1 if failures else 0


def _player(database, stack):
    if database != "postgres":
        return replay if database else play
    from postgres_server import PostgresServer

    server = stack.enter_context(PostgresServer())
    return lambda steps, kind: replay(steps, server.new_database(), kind)


if __name__ == "__main__":
    sys.exit(main())
