"""Where a runner's runs get their files. Renaming one that has just served costs a fraction of making a new one."""

from ..folders import run_folder
from ..installation import Installation
from ..process.run_file import RunFile


class RunFiles:
    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._spare: list[RunFile] = []

    def for_run(self, job_name: str) -> RunFile:
        while self._spare:
            if (file := self._spare.pop()).pass_on_to(job_name):
                return file
            file.remove()
        return RunFile.create(run_folder(self._installation), job_name)

    def take_back(self, file: RunFile) -> None:
        """Its run's result is committed, and no process of that run is left."""
        file.remove_those_beside()
        self._spare.append(file)

    def remove_spare(self) -> None:
        while self._spare:
            self._spare.pop().remove()
