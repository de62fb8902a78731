"""`install windows`: a task for Task Scheduler."""

import getpass
import shutil
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

from ..errors import UsageError
from .entry import Entry, call

_NEEDS = (
    'The task starts only if your account has the right to "Log on as a batch job"; an administrator can grant it in '
    "secpol.msc. It runs without your password, so it cannot reach network shares or mapped drives."
)


def render(entry: Entry) -> str:
    # Windows allows quotes around a folder on PATH, and here they would end ours.
    path = entry.path.replace('"', "")
    # A task has no environment of its own, so cmd sets PATH. Inside quotes, & and spaces are plain text.
    command = " ".join(word if word.replace("-", "").isalnum() else f'"{word}"' for word in entry.command)
    arguments = f'/d /s /c "set "PATH={path}" && {command}"'
    return f"""\
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <!-- {_NEEDS} -->
  <RegistrationInfo>
    <Description>duebook for {escape(entry.config)}</Description>
  </RegistrationInfo>
  <Triggers>
    <TimeTrigger>
      <Repetition>
        <Interval>PT{entry.minutes}M</Interval>
      </Repetition>
      <StartBoundary>2026-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author">
      <UserId>{escape(getpass.getuser())}</UserId>
      <LogonType>S4U</LogonType>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>Parallel</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>cmd.exe</Command>
      <Arguments>{escape(arguments)}</Arguments>
    </Exec>
  </Actions>
</Task>"""


def write(entry: Entry) -> str:
    if not shutil.which("schtasks"):
        raise UsageError("--write needs schtasks, which only Windows has; without --write, the task is printed")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "task.xml")
        file.write_text(f'<?xml version="1.0" encoding="UTF-16"?>\n{render(entry)}', encoding="utf-16")
        try:
            call("schtasks", "/Create", "/TN", entry.name, "/XML", str(file), "/F")
        except UsageError as error:
            raise UsageError(f"{error}\nIf access was denied, use a prompt run as administrator. {_NEEDS}") from None
    return f"Task Scheduler now has the task {entry.name}.\n{_NEEDS}"
