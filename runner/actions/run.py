"""`run`: shell text, or a program with its arguments."""

from ..environment import expand
from ..model import Action
from ..process import native
from . import shebang
from .base import Context, Launch, find_program, search_path, working_folder

DEFAULT_TIMEOUT: int | None = None


def prepare(action: Action, context: Context) -> Launch:
    cwd = working_folder(action, context)
    script = None
    if not isinstance(action.spec, str):
        program, *arguments = (expand(word, context.env) for word in action.spec)
    elif action.spec.startswith("#!") and not action.shell:
        (program, *arguments), script = shebang.read(action.spec)
    elif shell := action.shell or context.job.shell:
        program, *arguments = *shell, action.spec
    else:
        return Launch(native.shell_command(action.spec, search_path(cwd, context.env)), cwd)
    return Launch([find_program(program, cwd, context.env), *arguments], cwd, script=script)
