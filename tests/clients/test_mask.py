"""`sandglass mask` on forms of random secrets that real tools have made."""

import json
import os
import random
import re
import socket
import string
import subprocess
from pathlib import Path

import pytest

SANDGLASS = Path(__file__).resolve().parents[2] / "build" / "sandglass"
SEEDS = range(3)
ALPHANUMERICS = string.ascii_letters + string.digits
ALPHABETS = [ALPHANUMERICS, ALPHANUMERICS + "+/=-_", ALPHANUMERICS + string.punctuation + " \t", "abXY01 '\\%&éß€😀"]

# Each program prints, for each of its arguments, forms that end in a zero byte.
PYTHON = r"""
import html, json, shlex, sys, urllib.parse as url, re, xml.sax.saxutils as xml
for s in sys.argv[1:]:
    quoted = json.dumps(s)[1:-1]
    for form in [
        s, quoted, json.dumps(quoted)[1:-1], json.dumps(s, ensure_ascii=False)[1:-1], repr(s)[1:-1],
        repr(s.encode())[2:-1], url.quote(s), url.quote_plus(s), url.quote(url.quote(s, safe="")), url.quote(quoted),
        re.sub("%..", lambda m: m[0].lower(), url.quote(s)), html.escape(s), html.escape(html.escape(s)),
        xml.escape(s).encode("ascii", "xmlcharrefreplace").decode(), json.dumps(html.escape(s))[1:-1],
        shlex.quote(" " + s + " ")[2:-2], s.encode().hex(), s.encode().hex().upper(),
    ]:
        print(form, end="\0")
"""
NODE = r"""
for (const s of process.argv.slice(1)) {
  const quoted = JSON.stringify(s).slice(1, -1);
  for (const form of [
    quoted, JSON.stringify(quoted).slice(1, -1), encodeURIComponent(s), encodeURI(s),
    new URLSearchParams({s}).toString().slice(2), require("querystring").escape(s),
    require("util").inspect(s).slice(1, -1), Buffer.from(s).toString("base64"), Buffer.from(s).toString("base64url"),
  ]) process.stdout.write(form + "\0");
}
"""
BASH = r"""
for s; do
  for LC_ALL in C C.UTF-8; do
    printf -v quoted %q " x${s}x "; quoted=${quoted#*x}; printf '%s\0' "${quoted%x*}"
    traced=$( { set -x; : " x${s}x "; } 2>&1 ); traced=${traced#*x}; printf '%s\0' "${traced%x*}"
  done
done
"""
TOOLS = {
    "python": ["/usr/bin/python3", "-c", PYTHON],
    "node": ["node", "-e", NODE, "--"],
    "bash": ["bash", "-c", BASH, "bash"],
}


def output_of(command, data=b""):
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, env=environment, check=True).stdout


def random_secrets(rng, count, shortest=8):
    def one(alphabet):
        ends = alphabet.replace(" ", "").replace("\t", "")
        return "".join([rng.choice(ends), *rng.choices(alphabet, k=rng.randint(shortest, 90) - 2), rng.choice(ends)])

    return [one(ALPHABETS[index % len(ALPHABETS)]) for index in range(count)]


def naive_mask(text, forms):
    """Puts one mark in place of each group of overlapping occurrences of `forms`."""
    spans = []
    for form in set(forms):
        at = text.find(form)
        while at >= 0:
            spans.append((at, at + len(form)))
            at = text.find(form, at + 1)
    output, done = b"", 0
    for begin, end in sorted(spans):
        if begin >= done:
            output += text[done:begin] + b"***"
        done = max(done, end)
    return output + text[done:]


def longest_shared(form, output):
    size = 0
    while any(form[at:at + size + 1] in output for at in range(len(form) - size)):
        size += 1
    return size


@pytest.fixture
def mask(tmp_path):
    """Runs the command. A packet socket makes each read return exactly one of the random pieces."""

    def run(secrets, text, *options):
        path = tmp_path / "secrets.json"
        path.write_text(secrets if isinstance(secrets, str) else json.dumps(secrets))
        rng = random.Random(len(text))
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours, theirs, open(tmp_path / "output", "w+b") as output:
            command = [SANDGLASS, "mask", "--secrets-file", path, *options]
            process = subprocess.Popen(command, stdin=theirs, stdout=output, stderr=subprocess.PIPE)
            theirs.close()
            at = 0
            while at < len(text):
                at += ours.send(text[at:at + rng.choice([1, 2, 7, 30, 500])])
            ours.close()
            _, errors = process.communicate()
            if process.returncode != 0:
                raise subprocess.CalledProcessError(process.returncode, command, stderr=errors)
            output.seek(0)
            return output.read()

    return run


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("tool", TOOLS)
def test_forms_are_masked_as_a_naive_search_would(mask, tool, seed):
    rng = random.Random(seed)
    secrets = random_secrets(rng, 24)
    forms = output_of(TOOLS[tool] + secrets).split(b"\0")[:-1]
    assert len(forms) >= 4 * len(secrets)
    # A near miss differs in its first bytes and is too short to hold anything else.
    misses = [form[2:7] for form in forms]
    text = b"".join(b"\x01%s\x02 %s\x03\n" % (form, rng.choice(misses)) for form in forms)
    assert mask(secrets, text, "--no-shapes").split(b"\n") == naive_mask(text, forms).split(b"\n")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "pipeline",
    [
        "base64 -w0",
        "basenc --base64url -w0",
        "base64 -w0 | base64 -w0",
        "basenc --base64url -w0 | base64 -w0",
        "base64",
        "base64 -w 20 | sed 's/$/\\r/'",
        "base64 -w0 | base64",
        "od -An -v -tx1 | tr -d ' '",
    ],
)
def test_an_encoding_is_masked_whatever_surrounds_the_secret(mask, pipeline, seed):
    """The digits that stay the same when the text around the secret changes are the secret's."""
    rng = random.Random(seed)
    secrets = random_secrets(rng, 9, shortest=12)
    for secret in secrets:
        before, after = rng.randrange(60), rng.randrange(4)
        encoded = [
            output_of(["sh", "-c", pipeline], bytes([filler]) * before + secret.encode() + bytes([filler]) * after)
            for filler in (0x00, 0xFF, 0x5A, 0xA5, 0x33)
        ]
        head, mark, tail = mask(secrets, encoded[0]).partition(b"***")
        assert mark and encoded[0].startswith(head) and encoded[0].endswith(tail)
        steady = [len(set(digits)) == 1 and digits[0] not in b"\r\n=" for digits in zip(*encoded)]
        # Up to three digits may show before a line break. Twice encoded, the padding is steady too, as are some digits
        # that the secret shares with its neighbours.
        twice = pipeline.count("base64") == 2
        assert sum(steady[: len(head)]) <= (3 if head.endswith(b"\n") else 0) + (1 if twice else 0)
        assert sum(steady[len(encoded[0]) - len(tail):]) <= (5 if twice else 1)


@pytest.mark.parametrize("size", [8, 12, 20, 31, 57, 130, 600])
@pytest.mark.parametrize("first, second", [
    ("base64", "base64"), ("base64", "base64 -w0"), ("basenc --base64url", "base64"), ("openssl base64", "base64"),
    ("base64", r"base64 | sed -z 's/\n/\\n/g'")])
def test_a_wrap_inside_the_first_of_two_encodings_shows_nothing(mask, first, second, size):
    """Three lines of the first encoding bring the secret to every column, at each alignment of the second."""
    rng = random.Random(size)
    secret = "".join(rng.choices(ALPHANUMERICS + "~?>", k=size))
    line = 48 if "openssl" in first else 57
    slot = 3 * line * (2 + size // (3 * line))

    def encoded(inner):
        text = b"".join((b"\0" * before + inner).ljust(slot, b"\0") for before in range(3 * line))
        return output_of(["sh", "-c", f"{first} | {second}"], text)

    printed, blank = encoded(secret.encode()), encoded(b"\0" * size)
    stretches = mask([secret], printed).split(b"***")
    assert len(stretches) == 3 * line + 1
    end = 0
    for stretch in stretches:
        begin = printed.index(stretch, end)
        end = begin + len(stretch)
        # Digits at either edge are shared with the neighbours, and up to three may show before a line break.
        edge = 8 if stretch.endswith(b"\n") else 5
        assert stretch[4:-edge] == blank[begin:end][4:-edge]


@pytest.mark.parametrize("encoding", ["UTF-16LE", "UTF-16BE"])
def test_utf16_is_masked(mask, encoding):
    secrets = random_secrets(random.Random(0), 12)
    text = output_of(["iconv", "-f", "UTF-8", "-t", encoding], "".join(f"\x01{s}\x02" for s in secrets).encode())
    assert mask(secrets, text).replace(b"\0", b"") == b"\x01***\x02" * len(secrets)


def test_colours_from_grep_do_not_hide_a_secret(mask):
    secrets = random_secrets(random.Random(0), 12)
    text = "".join(f"\x01{secret}\x02\n" for secret in secrets).encode()
    coloured = output_of(["grep", "-a", "--color=always", "[a-mX0-4]\\|$"], text)
    assert coloured.count(b"\x1b") > 100
    assert re.sub(rb"\x1b\[[0-9;]*[mK]", b"", mask(secrets, coloured)) == b"\x01***\x02\n" * len(secrets)


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize(
    "script", ['echo "$1"', "echo $1", "echo \"$1\" | sed 's/$/\\r/'", 'echo "$1" | cat -n', 'printf %q "$1"']
)
def test_no_line_of_a_real_key_shows(mask, script, declared):
    key = output_of(["openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-384"]).decode()
    printed = output_of(["bash", "-c", script, "bash", key])
    output = mask([key], printed, "--no-shapes") if declared else mask([], printed)
    assert max(longest_shared(line.encode(), output) for line in key.splitlines()[1:-1]) < 6


def test_text_with_no_match_is_unchanged(mask):
    rng = random.Random(0)
    text = rng.randbytes(100_000) + Path("/var/lib/dpkg/status").read_bytes()[:100_000]
    assert mask(random_secrets(rng, 100), text) == text


def test_shapes_can_be_turned_off(mask):
    token = b"ghp_" + b"a1B2" * 9
    assert mask([], token) == b"***"
    assert mask([], token, "--no-shapes") == token


@pytest.mark.parametrize(
    "content, complaint",
    [('["long-enough", "zq9"]', b"secret 2 of"), ('["zq9-unclosed', b"JSON array"), ('{"zq9": 1}', b"JSON array")],
)
def test_a_bad_secrets_file_is_refused_without_being_shown(mask, content, complaint):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        mask(content, b"")
    assert complaint in failure.value.stderr
    assert b"zq9" not in failure.value.stderr
