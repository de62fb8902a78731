import base64
import itertools
import json
import random
from urllib.parse import quote, urlencode

import pytest
from duebook.environment import expand, expand_url, overlay
from duebook.errors import ActionError
from duebook.masking import MaskedStream, Masker, find_secrets, url_passwords
from duebook.process.output import LIMIT, Output, unseen


def test_which_values_are_secret():
    variables = {
        "DB_PASSWORD": "long-enough",
        "api_key": "lower-case",
        "MYSQL_PWD": "my-secret",
        "PIN": "42",
        "SHORT_TOKEN": "12345",
        "PWD": "/home/app",
        "KEYBOARD": "qwertz-de",
        "URL": "postgresql://app:p%40ss@db/x",
        "ID": "abc",
    }
    found = find_secrets(variables, ["PIN"], ["https://ping.example/${ID}", "${UNSET}"])
    assert found == {"long-enough", "lower-case", "my-secret", "42", "p%40ss", "p@ss", "https://ping.example/abc"}


@pytest.mark.parametrize(
    ("text", "passwords"),
    [
        ("mailto://me:pw@host?from=a@b", ["pw"]),
        ("mailto://host:25?from=a@b", []),
        ("db://me:p@ss@host/x db://:p?ss@host db://me:1234@host", ["p@ss", "p?ss", "1234"]),
        ("https://host:8443/@me?password=pw&x=1", ["pw"]),
    ],
)
def test_passwords_in_urls(text, passwords):
    assert url_passwords(text) == passwords


def test_each_line_of_a_secret_and_its_url_form_count():
    masker = Masker(["{\nfirst line\r\n  second/line\n}"])
    assert masker.mask("{ a second/line, first line }") == "{ a ***, *** }"
    assert Masker(["a b/c"]).mask("?k=a%20b%2Fc") == "?k=***"


def test_a_stream_hides_the_same_bytes_however_it_is_cut():
    rng = random.Random(3)
    for _ in range(500):
        secrets = ["".join(rng.choices("ab", k=rng.randint(2, 5))) for _ in range(rng.randint(1, 3))]
        text = "".join(rng.choices("abc", k=40))
        hidden = {i + j for s in secrets for i in range(40) if text.startswith(s, i) for j in range(len(s))}
        stream, cuts = MaskedStream(Masker(secrets)), [0, *sorted(rng.sample(range(40), 12)), 40]
        pieces = [stream.feed(text[start:end].encode()) for start, end in itertools.pairwise(cuts)]
        masked = b"".join([*pieces, stream.close()]).decode()
        assert masked == Masker(secrets).mask(text)
        assert masked.replace("*", "") == "".join(letter for i, letter in enumerate(text) if i not in hidden)


def test_a_secret_across_the_cut_is_masked_before_it_is_cut():
    output = Output(Masker(["topsecret"]))
    output.add(b"x" * (LIMIT // 2 - 4) + b"topsecret" + b"y" * LIMIT + b"topsecret" + b"z" * (LIMIT // 2 - 4))
    text = output.text()
    assert set(text) - set("\n[.0123456789, bytes left out]") == {"x", "*", "z"}
    assert LIMIT < len(text) < LIMIT + 50


def test_following_shows_each_byte_once_and_marks_what_it_missed():
    output, seen, shown = Output(Masker([])), 0, []
    for chunk in (b"a" * 900_000, b"b" * 300_000, b"c" * 700_000):
        output.add(chunk)
        new, seen = unseen(output.text(), seen)
        shown.append(new)
    assert shown == ["a" * 900_000, "b" * 300_000, "\n[... 200,000 bytes left out ...]\n" + "c" * 500_000]


def test_expansion():
    assert expand("$$5 $A ${A} $${A}", {"A": "${B}"}) == "$5 $A ${B} ${A}"
    with pytest.raises(ActionError, match="MISSING"):
        expand("${MISSING}", {})
    layered = overlay({"PATH": "/bin"}, {"PATH": "${TOOLS}:${PATH}", "TOOLS": "/opt"})
    assert layered == {"PATH": "/opt:/bin", "TOOLS": "/opt"}


def test_data_in_a_url_stays_data():
    variables = {"BASE": "https://h/api", "PARAM_Q": "a&b=c/d", "PW": "p@ss/w", "ENCODED": "p%40ss"}
    assert expand_url("${BASE}?q=${PARAM_Q}", variables) == "https://h/api?q=a%26b%3Dc%2Fd"
    assert expand_url("db://u:${PW}@h db://u:${ENCODED}@h", variables) == "db://u:p%40ss%2Fw@h db://u:p%40ss@h"


def test_a_secret_split_by_colour_codes_or_quoted_by_a_program():
    secret = 's3cr\\et"pä55'
    stream = MaskedStream(Masker([secret]))
    coloured = f"{secret[:4]}\x1b[01;31m\x1b[K{secret[4:]}\x1b[m!".encode()
    assert b"".join([*(stream.feed(bytes([byte])) for byte in coloured), stream.close()]) == b"***!"
    assert Masker([secret]).mask(f"{secret!r} {json.dumps(secret)}") == "'***' \"***\""


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_a_secret_in_base64_wherever_it_begins(user, encode):
    secret = "s3???>>>cr3t"
    before, after = Masker([secret]).mask(encode(f"{user}:{secret}".encode()).decode()).split("***")
    assert len(before) <= 6 and len(after.rstrip("=")) <= 1


def test_a_secret_in_wrapped_base64_a_form_or_a_path():
    secret = "a b/c" + "0123456789" * 9
    masker = Masker([secret])
    assert masker.mask(f"{urlencode({'k': secret})} /{quote(secret)}") == "k=*** /***"
    assert masker.mask(base64.encodebytes(secret.encode()).decode()) == "***\n***k=\n"
