"""Checks the jobs file and its includes. It needs no database, secret or network, and runs none of your code."""

import os
from argparse import ArgumentParser, Namespace

from ..config.load import load
from ..errors import EXIT_USAGE, ConfigError, Problem
from ..text import count
from .console import complain
from .layout import print_json
from .options import add_json, installation_of

EXAMPLE = "duebook validate --format github"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=["text", "github", "json"], default="text", help="github annotates a pull request"
    )
    add_json(parser)


def execute(options: Namespace) -> int:
    errors, warnings, summary = [], [], ""
    try:
        config = load(installation_of(options).config)
        warnings, summary = list(config.warnings), count(len(config.jobs), "job")
    except ConfigError as error:
        errors = error.problems
    if options.json or options.format == "json":
        print_json({"valid": not errors, "errors": errors, "warnings": warnings})
    else:
        for problem in errors + warnings:
            if options.format == "github":
                print(_annotation(problem, "error" if errors else "warning"))
            else:
                complain(str(problem), prefix="")
        if not errors:
            print(f"The file is valid: {summary}.")
    return EXIT_USAGE if errors else 0


def _annotation(problem: Problem, level: str) -> str:
    """GitHub counts paths from the repository's root, and ends a command at a line break."""
    in_message = {"%": "%25", "\r": "%0D", "\n": "%0A"}
    path = os.path.relpath(problem.file, os.environ.get("GITHUB_WORKSPACE")).replace(os.sep, "/")
    file = path.translate(str.maketrans(in_message | {":": "%3A", ",": "%2C"}))
    message = problem.message.translate(str.maketrans(in_message))
    return f"::{level} file={file},line={problem.line},col={problem.column}::{message}"
