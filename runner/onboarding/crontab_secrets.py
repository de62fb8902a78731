"""Keeps a crontab's secrets out of a file that is meant for git."""

import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import count
from typing import NamedTuple

from ..masking import MASK, PASSWORD_IN_URL, SECRET_NAME
from .shell_words import EXPANSION, Command, Word, is_script, split_commands


class Secret(NamedTuple):
    name: str  # A fitting name for its variable.
    value: Word


class _Client(NamedTuple):
    programs: str
    option: str  # A pattern for a word of its arguments, or for several with \0 between them.
    before: str = ""  # What comes between the option and the password.
    value: str = r"[^\0]+"


# In a word of several options, only those that take no value may come first: `-hprod` is a host, and no `-h -p rod`.
_CURL_SWITCHES = "[0-46BGIJLNORSZafgijklnpqsv]*"
_ORACLE_USER = r"""(userid=)?["']*[\w$#]+/["]?"""
_ORACLE_PASSWORD = r"""(?<=")[^\0"]+(?=")|[^\0@/]+?(?=@| (?i:as) |["']*(\0|\Z))"""
_CLIENTS = [
    # After `-p` and a space, these take a database's name.
    _Client(r"(mysql|mariadb|mariabackup|xtrabackup|innobackupex|pt-)[\w-]*", r"-[BCENRfnqstv]*p"),
    _Client(r"7z[arz]?|(un)?rar", r"-h?p"),
    _Client(r"pt-[\w-]+", r"([^\0]*?[,=])?p=", value=r"(\\,|[^\0,])+"),  # In a DSN.
    _Client(r"mysqlsh", r"(--uri=)?", r"[\w.%-]+:(?!//)", r"[^\0]+(?=@)"),
    _Client(r"(mysql|mariadb-)admin", r"password\0(?!-)"),
    _Client(r"iu?sql", r"(?<=\A\0)(-[^\0]*\0)*([^-\0][^\0]*\0){2}(?!-)"),  # unixODBC: after the DSN and the user.
    _Client(r"keytool|jarsigner", r"-((src|dest)?(store|key)pass|new)\0"),
    _Client(r"ssh-keygen", r"-[NP]\0"),
    _Client(r"mongo\w*|my(dumper|loader)|cqlsh|cypher-shell|beeline|rabbitmqadmin|ncftp\w*", r"-p\0?"),
    _Client(r"docker|podman|helm|oc|az", r"login(\0[^\0]*)*?\0-p\0?"),
    _Client(r"sshpass", r"(?<=\A\0)(-v\0|-P\0?[^\0]+\0)*-p\0?"),
    _Client(r"sqlcmd|bcp|[iot]sql|freebcp|bsqldb|sqsh|mosquitto_\w+|ipmitool", r"-P\0?"),
    _Client(r"zip", r"-[0-9ADFJTXcdefgjklmoqruvyz]*P\0?"),
    _Client(r"unzip", r"-[CDLXabcfjlnopqtuvz]*P\0?"),
    _Client(r"(redis|valkey|keydb)-(cli|benchmark)", r"-a\0"),
    _Client(r"ldap\w+|vsql", r"-[xvZL]*w\0?"),
    _Client(r"p(scp|sftp|link)|nodetool", r"-pw\0"),
    _Client(r"sende?mail", r"-(xp\0|ap)"),
    _Client(r"swaks", r"-ap\0"),
    _Client(r"snmp\w+", r"-[cAX]\0?"),
    _Client(r"openssl", r"-k\0"),
    _Client(r"openssl", r"-pass\w*\0pass:"),
    _Client(r"curl", rf"(-{_CURL_SWITCHES}[uU]\0?|--(proxy-)?user\0)", r"[^\0:]*:"),
    _Client(r"curl", rf"(-{_CURL_SWITCHES}u\0?|--user\0)", value=r"[^\0:]+(?=:(\0|\Z))"),  # A key as the user.
    _Client(r"https?|xh|etcdctl", r"(-a\0|--(auth|user)[\0=])", r"[^\0:]*:"),
    _Client(r"lftp|open", r"(-u\0?|--user[\0=])", r"[^\0,]*,"),
    _Client(r"smb\w+|rpcclient|net|samba-tool|winexe", r"(-U\0?|--user[\0=])", r"[^\0%]*%"),
    _Client(r"smbclient", r"(?<=\A\0)(//|\\\\)[^\0]+\0(?!-)"),
    _Client(r"mount(\.cifs)?", r"[^\0]*\buser(name)?=", r"[^\0%,]*%", r"[^\0,]+"),
    _Client(r"sqlplus|sqlldr|rman|(exp|imp)(dp)?", _ORACLE_USER, value=_ORACLE_PASSWORD),
    _Client(r"sql", _ORACLE_USER, value=rf'({_ORACLE_PASSWORD})(?="?\0?@)'),  # Also a usual name for a folder.
    _Client(r"db2", r"([^\0]* )?(?i:using)[\0 ]", value=r"[^\0 ]+"),
    _Client(r"alter|create", r"(?i:password|identified\0by)\0"),  # SQL, in a client's argument.
    _Client(r"htpasswd", r"-\w*b\w*(\0[^\0]*)*\0"),
]
_FTP_LOGIN = _Client(r"user|login", r"(?<=\A\0)[^\0]+\0")
_READS_A_PASSWORD = re.compile(r"\bsudo( -\w+)* -\w*S|--pass\w*-(stdin|fd[ =]0)|-pass stdin|\b(kinit|chpasswd)\b")
_ONLY_ASKS = re.compile(r"(mysql|mariadb|pg_)\w*|psql|(vacuum|reindex|cluster)db")  # With a bare --password.

_MORE_NAMES = re.compile(r"(^|_)(PW|PWD|AUTH|AUTHORIZATION|CREDENTIALS?|SIG|SIGNATURE)$")
_OTHER_NAMES = re.compile(
    r"(BY|COM|NO_?|ASK_?|SKIP_?)PASS|PASS(IVE|ENGER|PORT|ES|THROUGH)|(MON|TUR|HOT|SORT_|PRIMARY_)KEY"
    r"|(FILE|PATH|DIR|STDIN|_FD|COMMAND|CMD|_ENV|_NAME|_TTL|_DAYS)\d*$"
)
_OPTION_NAMES = re.compile(r"(PASS(W(OR)?D|PHRASE)?|PWD?|SECRET|TOKEN|(API|ACCESS|SECRET|ACCOUNT|LICENSE)_?KEY)\d*$")
# A path or a source only says where a secret is.
_NO_SECRET = re.compile(
    r"~?(/[\w.-]+){2,}|[\w./~-]+\.(pem|key|crt|json|txt)|(file|env|fd):.*|stdin|\d|true|false|yes|no"
)

_NAME = r"(?P<name>[A-Za-z_][\w-]*)"
_QUOTED = r"""(?P<quote>["'])(?P<quoted>.+?)(?P=quote)"""
_NAMED = [
    # A whole word is one value, up to the next field of a form or connection string.
    re.compile(rf"\A-*(?:[\w.-]*\.)?{_NAME}=(?P<value>.+?)(?=[&;, ] ?[\w.-]+=|\Z)"),
    re.compile(rf"""(?<![\w-])-*{_NAME}=(?=(?:{_QUOTED}|(?P<value>[^\s&;'"]+?)(?=,\w+=|[\s&;'"]|\Z)))"""),
    re.compile(r"\A(?P<name>[A-Za-z]+(?:-\w+)+): (?P<value>.+)"),  # So is a header.
    # A field of JSON, or a header with a scheme or without a space.
    re.compile(
        rf"""(?<![\w/:-])(?!key: ){_NAME}(?:["']: ?|: |(?i:(?<=-key)|(?<=-token)):)"""
        rf"""(?=(?:{_QUOTED}|(?:(?i:Bearer|Basic|token|ApiKey|Bot) )?(?P<value>[^\s'",}}]+)))"""
    ),
]
_UNNAMED = [
    ("PASSWORD", re.compile(PASSWORD_IN_URL)),
    ("TOKEN", re.compile(r"\b(?:Bearer|Basic) (?P<password>[\w.~+/=-]{8,})")),
]
_URL = re.compile(r"""https?://[^\s?#"']+""")
_RANDOM = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=.*\d)(?=.*[a-z])[0-9a-z]{20,}"
    r"|(?=.*[a-z])(?=.*[A-Z])((?=.*\d)[\w:-]{20,}|(?=.*[A-Z]{3})[A-Za-z]{20,})"
)
_DEEPEST = 4


class SecretNames:
    """Gives each secret value a variable. Two values never share one."""

    def __init__(self, settings: Collection[str]) -> None:
        self._settings = settings  # The names that the crontab sets, which would hide those of `.env` from a command.
        self._names: dict[tuple[str, str, bool], str] = {}

    def name_for(self, wanted: str, value: str, is_setting: bool) -> str:
        key = (wanted, value, is_setting)
        if key not in self._names:
            taken = {*self._names.values(), *(name for name in self._settings if name != wanted or not is_setting)}
            names = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
            self._names[key] = next(name for name in names if name not in taken)
        return self._names[key]

    def hide_in_command(self, command: str) -> tuple[str, list[str]]:
        """The command with shell variables in place of its secrets, and the names of those."""
        secrets = _secrets_in(command)
        names = [self.name_for(secret.name, secret.value.text, is_setting=False) for secret in secrets]
        for secret, name in reversed(list(zip(secrets, names, strict=True))):
            command = _replace(command, secret.value, name)
        return command, names


def holds_secret(name: str, value: str) -> bool:
    """Of a setting, which may be a whole command, or options for the program that it is named after."""
    return _is_secret(name, value) or bool(_secrets_in(f"{name.partition('_')[0].lower()} {value}"))


def hide_in_comment(comment: str) -> str:
    for secret in reversed(_secrets_in(f"#{comment}")):
        first, last = secret.value.origins[0], secret.value.origins[-1]
        comment = comment[: first.start - 1] + MASK.decode() + comment[last.end - 1 :]
    return comment


def _replace(command: str, value: Word, name: str) -> str:
    first, last = value.origins[0], value.origins[-1]
    before, after = command[: first.start], command[last.end :]
    # With :? the command fails while the variable is unset, and does not run with an empty secret.
    # In place of a URL's user, the colon would read as the start of a password.
    reference = f"${{{name}?}}" if before.endswith("://") else f"${{{name}:?}}"
    if first.quote == last.quote == '"':
        return before + reference + after
    # The open quote is closed and opened again, unless that would leave an empty pair.
    before = before[:-1] if first.quote == before[-1:] == "'" else before + first.quote
    after = after[1:] if last.quote == after[:1] == "'" else last.quote + after
    return f'{before}"{reference}"{after}'


def _secrets_in(text: str) -> list[Secret]:
    """In order, and with no overlaps. What holds a variable already is left alone."""
    found = [each for each in _in_script(Word.of(text), 0, bool(re.search(r"ftp\b", text))) if each.value.text]
    kept: list[Secret] = []
    for secret in sorted(found, key=lambda each: (each.value.origins[0].start, -each.value.origins[-1].end)):
        is_apart = not kept or kept[-1].value.origins[-1].end <= secret.value.origins[0].start
        if is_apart and EXPANSION not in secret.value.text:
            kept.append(secret)
    return kept


def _is_secret(name: str, value: str) -> bool:
    """Going by the name of a variable, option or field."""
    name = _as_variable(name)
    is_named_so = (SECRET_NAME.search(name) or _MORE_NAMES.search(name)) and not _OTHER_NAMES.search(name)
    return bool(value and is_named_so) and not _NO_SECRET.fullmatch(value)


def looks_random(text: str) -> bool:
    return bool(_RANDOM.fullmatch(text))


def _in_script(script: Word, depth: int, has_ftp: bool) -> Iterator[Secret]:
    commands = split_commands(script)
    for command, following in zip(commands, [*commands[1:], Command()], strict=False):
        yield from _in_options(command)
        yield from _in_clients(command, [*_CLIENTS, _FTP_LOGIN] if has_ftp and depth else _CLIENTS)
        is_piped = command.texts[:1] in (["echo"], ["printf"]) and command.operator.text == "|"
        if is_piped and len(command.words) > 1 and _READS_A_PASSWORD.search(" ".join(following.texts)):
            yield Secret("PASSWORD", command.words[-1])
        texts = command.texts
        if _READS_A_PASSWORD.search(" ".join(texts)):
            yield from (Secret("PASSWORD", word) for word in command.here_strings)
        for index, word in enumerate([*command.words, *command.asides, *command.here_strings]):
            if index >= len(texts) or not is_script(texts, index):
                yield from _in_word(word)
            if " " in word.text and depth < _DEEPEST:
                yield from _in_script(word, depth + 1, has_ftp)


def _in_options(command: Command) -> Iterator[Secret]:
    """`--password X` and its kin, and `-u USER -p X` unless X is a port, of any program."""
    texts = command.texts
    for index in range(3, len(texts)):
        if re.fullmatch(r"-u [^-]\S* -p (?!-|[\d:.]+$).+", " ".join(texts[index - 3 : index + 1])):
            yield Secret("PASSWORD", command.words[index])
    only_asks = any(_ONLY_ASKS.fullmatch(posixpath.basename(text)) for text in command.texts)
    for option, value in zip(command.texts, command.words[1:], strict=False):
        name = _as_variable(option)
        if not re.fullmatch(r"--[A-Za-z][\w-]+|-(?i:pass(word)?|pwd|token|secret)", option) or value.text.startswith(
            ("-", "pass:")
        ):
            continue
        if (only_asks and option == "--password") or not _is_secret(name, value.text):
            continue
        if _OPTION_NAMES.search(name) or looks_random(value.text):
            yield Secret(name, value)


def _in_clients(command: Command, clients: list[_Client]) -> Iterator[Secret]:
    """The program may be any word, since sudo, ssh or docker may come before it."""
    for index, text in enumerate(command.texts):
        path = text if index else text.rpartition("=")[2]  # As from `--rsh='sshpass …'`.
        program = posixpath.basename(path).lower().removesuffix(".exe")
        for client in (each for each in clients if re.fullmatch(each.programs, program)):
            arguments = Word()
            for word in command.words[index + 1 :]:
                arguments.text += f"\0{word.text}"
                arguments.origins += [command.words[index].origins[0], *word.origins]
            pattern = rf"\0{client.option}{client.before}(?P<value>{client.value})"
            for match in re.finditer(pattern, arguments.text):
                if not re.fullmatch(r"[\d.:]*\d:\d+", match["value"]):  # The ports of a container of that name.
                    yield Secret("PASSWORD", arguments.part(*match.span("value")))


def _in_word(word: Word) -> Iterator[Secret]:
    for pattern in _NAMED:
        for match in pattern.finditer(word.text):
            group = "value" if match["value"] else "quoted"
            if _is_secret(match["name"], match[group]) and not match[group].startswith("pass:"):
                name = "TOKEN" if match["name"].lower() == "authorization" else _as_variable(match["name"])
                yield Secret(name, word.part(*match.span(group)))
    for name, pattern in _UNNAMED:
        for match in pattern.finditer(word.text):
            yield Secret(name, word.part(*match.span("password")))
    # Whoever knows the URL of a webhook or a monitor can use it.
    for url in _URL.finditer(word.text):
        for piece in re.compile(r"(?<=/)[^/@]+").finditer(word.text, *url.span()):
            if looks_random(piece[0]):
                yield Secret("TOKEN", word.part(*piece.span()))


def _as_variable(name: str) -> str:
    return name.lstrip("-").upper().replace("-", "_")
