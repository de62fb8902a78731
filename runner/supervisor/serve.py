"""Takes orders from the runner that started it, until the runner closes the pipe or dies."""

import gc
import os

from ..process import native
from ..process.run_file import RunFile, encode
from .channel import Channel
from .execution import Execution


def main() -> None:
    nursery = native.Nursery()
    channel = Channel(nursery)
    gc.freeze()  # What was imported stays, so no collection need look at it again.
    while nursery.is_clean and (received := channel.next_order()):
        setup, order = received
        # If the runner died just now, another may have taken the run for dead. Then it must not begin.
        file = RunFile.join(order["file"])
        if file is None:
            break
        try:
            Execution(setup, order, file, channel, nursery).carry_out()
        except Exception as error:  # It has no terminal, so the run's message is the only place to say so.
            file.append(encode({"failure": type(error).__name__}))
            raise
    os._exit(0)  # Nothing is left to flush, and the runner is waiting.
