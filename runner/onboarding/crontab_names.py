"""Names imported jobs by what they do, and by what tells them from each other."""

import hashlib
import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from .crontab_secrets import looks_random
from .programs import ASSIGNMENT, working_commands
from .shell_words import EXPANSION, Word, split_commands

# Programs that name a job only if it has no other, the least telling first.
_LESSER = [
    r"cd|pushd|test|\[\[?|\.|source|export|set|umask|ulimit|sleep|true|false|:|exit|fi|done|\}|for|case|esac|which|read",
    r"date|pgrep|pidof|ps|grep|mountpoint|ping|mkdir|hostname|workon|activate|conda|nvm|expr|seq|shuf",
    r"echo|printf|cat|tee|logger|mailx?|sendmail|ts|head|tail|awk|sed|gzip|touch",
]
# Their first argument says all.
_TASK_RUNNERS = re.compile(
    r"manage|django-admin|artisan|console|rake|rails|flask|drush|occ|yii|cake|spark|magento|mix|make|just|invoke|fab"
    r"|npm|yarn|pnpm|composer|run-parts"
)
_WITH_SUBCOMMANDS = re.compile(
    r"git|svn|docker|docker-compose|podman|systemctl|service|supervisorctl|certbot|apt|apt-get|yum|dnf|restic|borg"
    r"|rclone|aws|gcloud|gsutil|kubectl|wp|zfs|zpool|btrfs|gitlab-\w+|pihole"
)
_FETCHERS = re.compile(r"curl|wget|lynx|fetch")
_EXTENSION = re.compile(
    r"(\.(sh|bash|py|php\d?|phar|rb|pl|[mc]?js|ts|r|jar|exe|dll|ps1|cgi|aspx?|html?|sql|log|txt"
    r"|conf|cfg|ini|ya?ml|json|toml|csv|xml|lock|tar|t?gz|zip|service))+$",
    re.IGNORECASE,
)
_SAYS_NOTHING = {"", "dev", "null", "usr", "bin", "var", "www", "http", "https", "com", "index", "main", "__main__"}
_LONGEST_PART = 40
_LONGEST = 54  # Leaves room for a hash and a number.


def name_jobs(lines: Sequence[tuple[str, str]]) -> list[str]:
    """A name for each pair of times and command. The order of the lines matters only among equal ones."""
    described = [_describe(command) for _, command in lines]
    names = [name for name, _ in described]
    details = [words for _, words in described]
    for words in (details, details, [_time_words(times) for times, _ in lines]):
        names = _tell_apart(names, words)
    hashes = [[hashlib.sha256(repr(line).encode()).hexdigest()[:4]] for line in lines]
    seen = Counter[str]()
    unique = []
    for name in _tell_apart([name[:_LONGEST].rstrip("-") for name in names], hashes):
        seen[name] += 1
        unique.append(f"{name}.{seen[name]}" if seen[name] > 1 else name)
    return unique


def work_of(command: str) -> list[str]:
    """The names of what it runs, without what only serves that, such as a `cd`."""
    commands = working_commands(Word.of(command))
    best = min(map(_rank, commands), default=0)
    return [name for texts in commands if _rank(texts) == best and (name := _name_of(texts))]


def _tell_apart(names: list[str], words: list[list[str]]) -> list[str]:
    """Adds to each shared name the first of its words that the fewest of the others have."""
    groups = defaultdict[str, list[int]](list)
    for index, name in enumerate(names):
        groups[name].append(index)
    names = list(names)
    for name, members in groups.items():
        holders = Counter(word for index in members for word in set(words[index]))
        for index in members:
            telling = [word for word in words[index] if holders[word] < len(members) and f"-{word}-" not in f"-{name}-"]
            if telling:
                names[index] += "-" + min(telling, key=lambda word: (word.isdigit(), holders[word]))
    return names


def _describe(command: str) -> tuple[str, list[str]]:
    """Its name, and its other words with the most telling first."""
    script = Word.of(command)
    commands = sorted(working_commands(script), key=_rank)
    name = next(filter(None, map(_name_of, commands)), "") or _slug(re.sub(r"\W+", " ", command)) or "job"
    arguments = [text for texts in commands for text in sorted(texts[1:], key=lambda text: text.startswith("-"))]
    others = [word.text for each in split_commands(script) for word in (*each.words, *each.asides)]
    return f"job-{name}" if name.isdigit() else name, [word for text in arguments + others for word in _words(text)]


def _rank(texts: list[str]) -> int:
    program = re.sub(r"^(/usr)?/s?bin/", "", texts[0])  # Elsewhere, an `export` is the user's own.
    if _FETCHERS.fullmatch(posixpath.basename(program)) and re.search(
        rf"ping\b|/start\b|/{EXPANSION}", " ".join(texts)
    ):
        return 1  # It tells a monitor.
    if texts[0].startswith("-"):
        return len(_LESSER) + 1
    return next((len(_LESSER) + 1 - at for at, each in enumerate(_LESSER) if re.fullmatch(each, program)), 0)


def _name_of(texts: list[str]) -> str:
    program, *arguments = texts
    name = next(iter(_words(program)), "")
    # A word after an option may be that option's value.
    operands = [
        text
        for before, text in zip(texts, arguments, strict=False)
        if not text.startswith("-")
        and not ASSIGNMENT.match(text)
        and not re.fullmatch(r"-[Cefprlcn]|--(app|env|settings|prefix|root|uri)", before)
    ]
    if java_class := re.fullmatch(r"(?:[a-z]\w*\.){2,}([A-Z]\w+)", program):
        return _slug(java_class[1])
    if arguments[:1] == ["-c"] and name.startswith("python"):
        return _slug([name, *re.findall(r"(\w+)\(", arguments[-1])][-1])
    if posixpath.basename(program) == "index.php" and operands:  # A framework's route.
        return _slug(operands[0])
    if _FETCHERS.fullmatch(name):
        url = next((text for text in arguments if "://" in text), "")
        return next(iter(_words(url.partition("?")[0])), name)
    if _TASK_RUNNERS.fullmatch(name):
        tasks = [text for text in operands if not re.fullmatch(r"run|runner|runscript|exec|@.*", text)]
        return next((word for task in tasks for word in _words(task)), name)
    if _WITH_SUBCOMMANDS.fullmatch(name):
        verbs = [text for text in operands if re.fullmatch(r"[a-z][\w-]*", text)]
        return "-".join([name, *map(_slug, verbs[:2])])
    return name


def _words(text: str) -> list[str]:
    """Of a path or URL, the last part first; of NAME=value, the value."""
    if " " in text.strip() and not text.startswith("/"):
        return [word for part in text.split() for word in _words(part)]
    path, _, query = text.partition("?")
    parts = [*reversed(re.split(r"[/=@]", path)), *(field.rpartition("=")[2] for field in query.split("&"))]
    slugs = (_slug(_EXTENSION.sub("", part)) for part in parts if not looks_random(part))
    return [slug for slug in slugs if slug not in _SAYS_NOTHING]


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    slug = re.sub(r"[^a-z0-9_]+", "-", plain).strip("-_")
    return slug[:_LONGEST_PART].rstrip("-_")


def _time_words(times: str) -> list[str]:
    if times.startswith("@"):
        return [times[1:]]
    minute, hour, day, month, weekday = times.split()
    if month != "*" or day != "*":
        period = "monthly" if month == "*" else "yearly"
    elif weekday != "*":
        named = {"1-5": "weekdays", "mon-fri": "weekdays", "0,6": "weekend", "6,0": "weekend", "6,7": "weekend"}
        period = named.get(weekday.lower(), "weekly" if weekday.isalnum() else "")
    else:
        period = "daily" if (minute + hour).isdigit() else "hourly" if minute.isdigit() and hour == "*" else ""
    clock = f"{hour:0>2}h{minute:0>2}" if (minute + hour).isdigit() else ""
    fields = {"day": day, "month": month, "weekday": weekday, "hour": hour, "minute": minute}
    spelled = [_slug(f"{unit}-{value.replace('*/', 'every-')}") for unit, value in fields.items() if value != "*"]
    return [word for word in (period, clock, *spelled) if word]
