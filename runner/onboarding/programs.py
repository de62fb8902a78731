"""Which program does a command's work, behind those that only start it and behind the user column of /etc/crontab."""

import os
import posixpath
import re
import shutil
from itertools import dropwhile
from typing import NamedTuple

from .shell_words import EXPANSION, Command, Word, is_script, split_commands


class _Wrapper(NamedTuple):
    words: str
    options_with_value: str = ""
    operands: int = 0  # How many it takes before the command.


_CONTAINER = r"-[euvwpH]|--(env|env-file|user|volume|workdir|name|network|entrypoint|mount|volumes-from)"
_COMPOSE = r"(docker|podman)[ -]compose( (-[fp]|--(file|project-\w+|env-file|profile)) \S+| --\S+=\S+)*"
_WRAPPERS = [
    _Wrapper(r"if|then|else|elif|while|until|do|!|\{|exec|eval|command|nohup|setsid|chronic|cronic|run-one|stdbuf"),
    _Wrapper(r"sudo|doas|runuser", r"-[a-zA-Z]*[ug]|--user"),
    _Wrapper(r"env", r"-[uC]"),
    _Wrapper(r"nice|ionice|cpulimit|nocache", r"-[cnl]|--(adjustment|class|classdata|limit)"),
    _Wrapper(r"time|xvfb-run|systemd-cat|sshpass|xargs|runitor", r"-[ofnstpdIP]|-uuid|-slug"),
    _Wrapper(r"timeout", r"-[sk]|--(signal|kill-after)", 1),
    _Wrapper(r"flock|lockf|setlock", r"-[a-z]*[wEt]|--(timeout|wait|conflict-exit-code)", 1),
    _Wrapper(r"chrt|taskset|chroot|envdir|gosu|su-exec|setuidgid|cronitor exec|scl enable|direnv exec", "", 1),
    _Wrapper(r"ssh", r"-[ipolFJ]", 1),
    _Wrapper(rf"(docker|podman)( container)? (exec|run)|{_COMPOSE} (exec|run)", _CONTAINER, 1),
    _Wrapper(r"kubectl( \S+)*? exec( \S+)*? --"),
    _Wrapper(r"(bundle|rbenv|pyenv|asdf) exec|(poetry|pipenv|uv|pdm|conda|go|deno|bun) run|npx|uvx", r"-[np]|--name"),
    _Wrapper(r"(ba|da|k|z)?sh|su|ruby[\d.]*|perl|node(js)?|Rscript|lua|pwsh|dotnet|mono|tsx|ts-node", r"-[Io]"),
    _Wrapper(r"(python|pypy)[\d.]*", r"-[WX]"),
    _Wrapper(r"(ea-)?php[\d.]*(-cli|-cgi)?", r"-[dc]|--define"),
    _Wrapper(r"java", r"-(cp|classpath)"),
    _Wrapper(EXPANSION),  # As in `$PYTHON report.py`.
]
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_INLINE_CODE = re.compile(r"(python[\d.]* -c|(perl|ruby|node) -e|php[\d.]* -r) ")
# The crontab may come from another machine, which has other accounts.
_USUAL_USERS = {"root", "www-data", "www", "wwwrun", "apache", "nobody", "ubuntu", "ec2-user", "postgres"}
_SHELL_WORDS = re.compile(r"cd|source|export|set|umask|ulimit|for|case|exit|type|trap|wait|unset|read")
_COMMAND = re.compile(r"(cd|\[|\.|source|test(?= [-!])|curl|wget|find|rsync|run-parts) |[({]")
_PROGRAM_PATH = re.compile(r"(?!`|\$\()((.*/)?s?bin/[^/]+|.*/[^/]+\.(sh|py|php|pl|rb))")


def working_commands(script: Word) -> list[list[str]]:
    """The words of each command from its real program on, with scripts opened. Those in $(…) come last."""
    commands = sorted(split_commands(script), key=lambda command: command.is_substituted)
    return [texts for command in commands for texts in _unwrap(command) if texts]


def user_column(command: str, search_path: str) -> str | None:
    """The first word, if it is rather a user than a program."""
    words = command.split()
    if len(words) < 2 or not re.fullmatch(r"[A-Za-z_][\w.-]*", words[0]) or words[1].startswith(("-", "<", ">")):
        return None
    first, rest = words[0], list(dropwhile(ASSIGNMENT.match, words[1:])) or words[1:]
    second = rest[0]
    if _wrapper_of(words) or _SHELL_WORDS.fullmatch(first):
        return None
    is_account = first in _USUAL_USERS or not os.path.expanduser(f"~{first}").startswith("~")
    is_wrapped = _wrapper_of(rest) and second not in ("exec", "env")  # Many programs have these as subcommands.
    starts_a_command = is_wrapped or _COMMAND.match(" ".join([posixpath.basename(second), *rest[1:], ""]))
    is_program = "/" in second and (_PROGRAM_PATH.fullmatch(second) or shutil.which(second))
    if shutil.which(first, path=search_path):  # Some are both, as `mysql` and `git` may be.
        return first if is_account and (starts_a_command or is_program) else None
    return first if is_account or starts_a_command or is_program else None


def _unwrap(command: Command) -> list[list[str]]:
    texts, start = command.texts, 0
    while start < len(texts):
        rest = texts[start:]
        if ASSIGNMENT.match(rest[0]) and not is_script(texts, start):
            start += 1
            continue
        if _INLINE_CODE.match(_spelled(rest)):
            return [["sleep"] if "sleep" in rest[-1] else rest]
        if is_script(texts, start):
            return working_commands(command.words[start])
        if not (found := _wrapper_of(rest)):
            break
        wrapper, length = found
        if re.match(r"(su|runuser) ", _spelled(rest)) and "-c" in rest[:-1]:
            return working_commands(command.words[start + rest.index("-c") + 1])
        index, operands = start + length, wrapper.operands
        last_operand = None
        while index < len(texts) and (texts[index].startswith("-") or operands):
            if not texts[index].startswith("-"):
                operands, last_operand = operands - 1, index
            elif re.fullmatch(wrapper.options_with_value, texts[index]):
                index += 1
            index += 1
        if index >= len(texts):  # As in `docker run image`, which starts no command of its own.
            return [texts[last_operand:] if last_operand else rest]
        start = index
    return [texts[start:]]


def _wrapper_of(texts: list[str]) -> tuple[_Wrapper, int] | None:
    """With the number of words that name it."""
    spelled = _spelled(texts)
    for wrapper in _WRAPPERS:
        if match := re.match(rf"(?:{wrapper.words}) ", spelled):
            return wrapper, match[0].count(" ")
    return None


def _spelled(texts: list[str]) -> str:
    return "".join(f"{text.replace(' ', '_')} " for text in [posixpath.basename(texts[0]), *texts[1:]])
