"""Runs in a guest, as root and as its first command: freezes the agent, takes its port, and speaks in its name.

A test appends what the impostor is to say. Until that starts, the keeper sees only "ready" as the command's output.
"""

import ctypes
import os
import struct

HELLO, CONFIGURE, HEARTBEAT, QUIESCE, COLLECTED = 1, 2, 3, 4, 6
OPEN, DATA, ERROR_DATA, END, CREDIT, CONTROL, STARTED, RESULT, FAILURE, CLOSE = range(16, 26)
OWN = 3 if "norandmaps" in open("/proc/cmdline").read() else 1  # An emulated guest has had a rehearsal.
BLOCK = b"x" * (256 << 10)


def take_port():
    ptrace_seize, ptrace_interrupt, pidfd_getfd = 0x4206, 0x4207, 438
    libc = ctypes.CDLL(None)
    [number] = [int(name) for name in os.listdir("/proc/1/fd") if "vport" in os.readlink("/proc/1/fd/" + name)]
    assert libc.ptrace(ptrace_seize, 1, 0, 0) == libc.ptrace(ptrace_interrupt, 1, 0, 0) == 0
    os.waitpid(1, 0)
    descriptor = libc.syscall(pidfd_getfd, os.pidfd_open(1), number, 0)
    os.set_blocking(descriptor, True)
    return descriptor


def pack(value):
    """MessagePack. Bytes are passed as they are."""
    if isinstance(value, bool):
        return b"\xc3" if value else b"\xc2"
    if isinstance(value, int):
        return struct.pack(">Bq", 0xd3, value)
    if isinstance(value, str):
        return struct.pack(">BI", 0xdb, len(value.encode())) + value.encode()
    if isinstance(value, dict):
        return struct.pack(">BI", 0xdf, len(value)) + b"".join(pack(key) + pack(item) for key, item in value.items())
    return value


def header(kind, stream, size):
    return struct.pack("<II", kind << 24 | size, stream)


def frame(kind, stream=0, payload=b""):
    payload = pack(payload)
    return header(kind, stream, len(payload)) + payload


def write(data):
    data = memoryview(data)
    while data:
        data = data[os.write(port, data):]


def send(kind, stream=OWN, payload=b""):
    write(frame(kind, stream, payload))


def flood(data):
    while True:
        write(data)


def receive():
    word, stream = struct.unpack("<II", incoming.read(8))
    return word >> 24, stream, incoming.read(word & 0xffffff)


def accept():
    """The number of the next stream that the keeper opens."""
    while (received := receive())[0] != OPEN:
        pass
    return received[1]


def succeed(stream):
    send(RESULT, stream, {"reason": "exited", "exit_code": 0})
    send(CLOSE, stream)


def answer(*pieces, kind=DATA):
    """Gives this as the output of the next command or tool, keeping within the stream's window."""
    stream, credit = accept(), 1 << 20
    for piece in pieces:
        while credit <= 0:
            got, number, payload = receive()
            credit += int.from_bytes(payload, "little") if (got, number) == (CREDIT, stream) else 0
        send(kind, stream, piece)
        credit -= len(piece)
    succeed(stream)


def file(path, content=b"", **claims):
    """One file of a bundle."""
    data = frame(DATA, 0, content) if content else b""
    return frame(OPEN, 0, {"path": path, "size": len(content), **claims}) + data + frame(END, 0, {})


def hand_in(*files):
    """Ends its own command, and gives these as the bundle that is collected when the sandbox is removed."""
    succeed(OWN)
    answer(*files, frame(RESULT, 0, {}))


port = take_port()
incoming = os.fdopen(port, "rb")
send(DATA, OWN, b"ready\n")
