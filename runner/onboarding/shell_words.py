"""Splits shell text into commands and words, and remembers where each character came from.

`shlex` keeps no positions, so it could not tell what to replace. Text that is no valid shell is read as far as it goes.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

EXPANSION = "\ue000"  # Stands in a word for a $NAME, $(…) or `…`.
_VARIABLE = re.compile(r"\$(?:[A-Za-z_]\w*|[0-9]|\{[^}]*\})")
_REDIRECTION = re.compile(r"(?:[0-9]|&)?(?:<<<|>>|[<>]&?)")
_OPERATOR = re.compile(r"&&|\|\||[;&|()\n]")
_DEEPEST = 20


class Origin(NamedTuple):
    """Where a character stands in the outermost text, and the quote that is open there."""

    start: int
    end: int
    quote: str


@dataclass
class Word:
    text: str = ""  # Without its quotes.
    origins: list[Origin] = field(default_factory=list)
    is_outermost: bool = False

    @staticmethod
    def of(text: str) -> "Word":
        return Word(text, [Origin(index, index + 1, "") for index in range(len(text))], is_outermost=True)

    def part(self, start: int, end: int) -> "Word":
        return Word(self.text[start:end], self.origins[start:end])


@dataclass
class Command:
    words: list[Word] = field(default_factory=list)
    asides: list[Word] = field(default_factory=list)  # What it redirects from or to, and its comment.
    here_strings: list[Word] = field(default_factory=list)
    operator: Word = field(default_factory=Word)  # What ends it, such as && or |.
    is_substituted: bool = False

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]


def split_commands(script: Word) -> list[Command]:
    """A word of the result may be split again, as the text after `sh -c` is."""
    splitter = _Splitter(script)
    splitter.read_commands("", 0)
    return [command for command in splitter.commands if command.words or command.asides or command.operator.text]


def is_script(texts: list[str], index: int) -> bool:
    """Whether that word of a command is text for another shell."""
    if " " not in texts[index] or not index:
        return False
    follows_c = re.fullmatch(r"-[a-z]*c|--command", texts[index - 1])
    return bool(follows_c) or any(re.search(r"(^|/)(ssh|eval)$", text) for text in texts[:index])


class _Splitter:
    def __init__(self, script: Word) -> None:
        self.commands: list[Command] = []
        self._script = script
        self._text = script.text
        self._at = 0

    def read_commands(self, closer: str, depth: int) -> None:
        if depth > _DEEPEST:
            raise ValueError(f"it has more than {_DEEPEST} levels of $(…)")
        self.commands.append(command := Command(is_substituted=depth > 0))
        brackets, redirection = 0, ""
        while self._at < len(self._text):
            char = self._text[self._at]
            if char == closer and (closer == "`" or not brackets):
                self._at += 1
                return
            if char in " \t":
                self._at += 1
            elif char == "#":
                end = f"{self._text}\n".index("\n", self._at)
                command.asides.append(self._script.part(self._at + 1, end))
                self._at = end
            elif match := _REDIRECTION.match(self._text, self._at):
                self._at, redirection = match.end(), match[0]
            elif match := _OPERATOR.match(self._text, self._at):
                brackets += (char == "(") - (char == ")")
                command.operator, self._at = self._script.part(*match.span()), match.end()
                self.commands.append(command := Command(is_substituted=depth > 0))
            else:
                words = {"": command.words, "<<<": command.here_strings}.get(redirection, command.asides)
                words.append(self._read_word(closer, depth))
                redirection = ""

    def _read_word(self, closer: str, depth: int) -> Word:
        chars, origins, quote = [], [], ""
        while self._at < len(self._text):
            start, char = self._at, self._text[self._at]
            if not quote and (char in " \t\n;&|()<>" or char == closer):
                break
            self._at += 1
            following = self._text[self._at : self._at + 1]
            if char == quote or (not quote and char in "'\""):
                quote = "" if quote else char
                continue
            if quote != "'":
                if char == "\\" and following and (not quote or following in '$`"\\'):
                    char, self._at = following, self._at + 1
                elif char == "`" or (char, following) == ("$", "("):
                    self._at += char == "$"
                    self.read_commands("`" if char == "`" else ")", depth + 1)
                    char = EXPANSION
                elif match := _VARIABLE.match(self._text, start):
                    char, self._at = EXPANSION, match.end()
            first, last = self._script.origins[start], self._script.origins[self._at - 1]
            chars.append(char)
            origins.append(Origin(first.start, last.end, quote if self._script.is_outermost else first.quote))
        return Word("".join(chars), origins)
