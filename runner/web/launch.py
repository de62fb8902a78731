"""Has an errand carried out in a process of its own, which outlives the request and the server."""

import json
import os
import subprocess
import threading
from dataclasses import asdict

from ..installation import Installation
from ..process import native, own_command
from .errand import Errand
from .receipts import Receipt, Word


def launch(installation: Installation, errand: Errand, receipt: Receipt) -> None:
    """Its news goes to the receipt, for as long as it takes."""
    threading.Thread(target=_follow, args=(installation, errand, receipt), daemon=True).start()


def _follow(installation: Installation, errand: Errand, receipt: Receipt) -> None:
    # The database is named in the environment, where other users cannot read a password.
    env = {**os.environ, "DUEBOOK_CONFIG": installation.config}
    if not installation.has_usual_db:
        env["DUEBOOK_DB"] = installation.db
    try:
        with subprocess.Popen(
            own_command("web.errand_process"),
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            **native.DETACHED,
        ) as process:
            assert process.stdin and process.stdout
            with process.stdin:
                process.stdin.write(json.dumps(asdict(errand)).encode())
            for line in process.stdout:
                receipt.tell(Word(**json.loads(line)))
        cause = f"ended with status {process.returncode} and no answer"
    except (OSError, ValueError) as error:
        cause = f"failed: {error}"
    if not receipt.word.is_final:
        receipt.tell(Word(f"The process for this request {cause}. The history shows what ran.", is_trouble=True))
