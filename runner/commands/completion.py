"""Prints a script that completes duebook's commands and options in a shell."""

from argparse import ArgumentParser, Namespace

import shtab

from . import full_parser

EXAMPLE = "duebook completion bash > ~/.local/share/bash-completion/completions/duebook"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def execute(options: Namespace) -> int:
    print(shtab.complete(full_parser(), options.shell))
    return 0
