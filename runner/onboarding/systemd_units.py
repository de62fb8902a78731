"""`install systemd`: a timer and a service, for the system when run as root and else for the user."""

import getpass
import os
import shutil
from pathlib import Path

from ..errors import UsageError
from .entry import Entry, call


def render(entry: Entry) -> str:
    return "\n".join(f"# {name}\n{text}" for name, text in units(entry).items()).rstrip()


def write(entry: Entry) -> str:
    user_folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
    folder = user_folder if _scope() else Path("/etc/systemd/system")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in units(entry).items():
            (folder / name).write_bytes(os.fsencode(text))
    except OSError as error:
        raise UsageError(f"cannot write {error.filename}: {error.strerror}") from None
    try:
        call("systemctl", *_scope(), "daemon-reload")
        call("systemctl", *_scope(), "enable", "--now", f"{entry.name}.timer")
    except UsageError as error:
        raise UsageError(f"wrote {folder / entry.name}.timer and .service, but {error}") from None
    linger = (
        f"\nSo that it runs while you are logged out: loginctl enable-linger {getpass.getuser()}" if _scope() else ""
    )
    return f"Wrote and started {folder / entry.name}.timer{linger}"


def units(entry: Entry) -> dict[str, str]:
    hours = entry.minutes // 60
    times = "00:00" if hours == 24 else f"0/{hours}:00" if hours else f"*:0/{entry.minutes}"
    # The service only hands over to a transient unit: while a oneshot is active, its timer starts no other.
    # KillMode lets the runner end its own actions, and leaves alone what they put in the background.
    hand_over = [shutil.which("systemd-run") or "/usr/bin/systemd-run", *_scope(), "--collect", "--quiet"]
    hand_over += ["--property=KillMode=process", f"--setenv=PATH={entry.path}", "--"]
    # The transient unit expands $ in arguments a second time.
    program, *arguments = entry.command
    words = [*hand_over, program, *(word.replace("$", "$$") for word in arguments)]
    description = f"duebook for {entry.config}".replace("%", "%%")
    return {
        f"{entry.name}.service": f"""\
[Unit]
Description={description}

[Service]
Type=oneshot
ExecStart={" ".join(map(_quote, words))}
""",
        f"{entry.name}.timer": f"""\
[Unit]
Description=Start {description}

[Timer]
OnCalendar=*-*-* {times}:00
AccuracySec=1s
Persistent=true

[Install]
WantedBy=timers.target
""",
    }


def _scope() -> list[str]:
    return [] if getpass.getuser() == "root" else ["--user"]


def _quote(word: str) -> str:
    escaped = word.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"}))
    return f'"{escaped}"' if set(word) & set(" \t'\"\\;") else escaped
