"""Searches the host for what should not be there."""

import os
import struct
import subprocess
from contextlib import suppress
from pathlib import Path

from support import leftovers

LOG_MAGIC = b"SGLOG 1\n"


def decompress_log(stored):
    """The payloads of all blocks, read without the product's help."""
    plain, at = [], len(LOG_MAGIC)
    while at + 24 <= len(stored):
        size, stored_size = struct.unpack_from("<II", stored, at + 12)
        payload = stored[at + 24:at + 24 + stored_size]
        if stored_size < size:
            payload = subprocess.run(["zstd", "-dc"], input=payload, capture_output=True, check=True).stdout
        plain.append(payload)
        at += 24 + stored_size
    return b"".join(plain)


def state_of(home):
    """The name and the content of every file beneath `home`, by path."""
    files = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    return {path: bytes(path) + (decompress_log(data) if data.startswith(LOG_MAGIC) else b"") + data
            for path, data in files.items()}


def process_details():
    """The arguments of every process that the tests started, and the environment of all but the command line's."""
    details = {}
    for pid, name in leftovers.descendants().items():
        for part in ["cmdline"] if name == "sandglass" else ["cmdline", "environ"]:
            with suppress(OSError):
                details[f"{part} of {name} {pid}"] = Path(f"/proc/{pid}/{part}").read_bytes()
    return details


def written_parts(path):
    """A sparse file's content, less its holes."""
    with open(path, "rb") as file, suppress(OSError):
        end = 0
        while True:
            start = os.lseek(file.fileno(), end, os.SEEK_DATA)
            end = os.lseek(file.fileno(), start, os.SEEK_HOLE)
            yield os.pread(file.fileno(), end - start, start)


def places_with(needles, places):
    return [(place, needle) for place, content in places.items() for needle in needles if needle in content]
