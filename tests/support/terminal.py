"""Runs the CLI on a pseudo-terminal, as a person does."""

import fcntl
import os
import re
import select
import struct
import termios


def without_colours(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


class Terminal:
    def __init__(self, sandglass, *words, rows=24, columns=80):
        ours, theirs = os.openpty()
        self.line = os.fdopen(ours, "r+b", buffering=0)
        self.screen = b""
        self.seen = 0
        self.resize(rows, columns)
        self.first_settings = self.settings()
        env = {name: value for name, value in sandglass.env.items() if name != "NO_COLOR"}
        self.process = sandglass.start(*words, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True,
                                       env={**env, "TERM": "xterm"},
                                       preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(theirs)

    def resize(self, rows, columns):
        fcntl.ioctl(self.line, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def settings(self):
        return termios.tcgetattr(self.line)

    def type(self, keys):
        self.line.write(keys.encode())

    def read(self):
        """Returns whether the terminal is still open."""
        assert select.select([self.line], [], [], 120)[0], f"nothing more was shown after {self.screen}"
        try:
            self.screen += self.line.read(65536)
        except OSError:
            return False
        return True

    def expect(self, text):
        """Waits until `text` is shown, after whatever was last expected."""
        while (at := self.screen.find(text.encode(), self.seen)) < 0:
            assert self.read(), f"{text!r} was never shown in {self.screen}"
        self.seen = at + len(text.encode())

    def finish(self, code=0):
        """Gives all that was shown."""
        while self.read():
            pass
        assert self.process.wait(60) == code, self.screen
        return self.screen.decode(errors="replace")
