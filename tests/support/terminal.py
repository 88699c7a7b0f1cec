"""Runs tarn on a pseudo-terminal, and types to it as a person would."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

from support.binary import BINARY, TIMEOUT_SECONDS, check_no_sanitizer_report, environment

# The last line of the screen, while the shell waits for a new line.
PROMPT = r"\x1b\[\?2004h(tarn\S+|>>) $"


def without_escapes(text):
    return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\r", "", text)


class Terminal:
    def __init__(self, *args, cwd, columns=80, env=None):
        self.master, slave = os.openpty()
        self.resize(columns)
        variables = {"TERM": "xterm", "HOME": str(cwd), "TARN_HISTORY": str(cwd / "history")}
        # setsid makes the terminal the process's own, so that Ctrl-C reaches it as a signal.
        self.process = subprocess.Popen(
            ["setsid", "--ctty", BINARY, *args],
            cwd=cwd,
            env=environment({**variables, "NO_COLOR": "", "LC_ALL": "C", **(env or {})}),
            stdin=slave,
            stdout=slave,
            stderr=slave,
        )
        os.close(slave)
        self.unread = b""
        self.prompt = None

    def resize(self, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def _read(self, deadline):
        ready = select.select([self.master], [], [], max(deadline - time.monotonic(), 0))[0]
        assert ready, f"nothing more came after {self.unread!r}"
        try:
            self.unread += os.read(self.master, 1 << 16)
        except OSError:  # The other end has closed.
            return False
        return True

    def expect(self, pattern):
        """Gives what has been written, up to the end of the first match."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (match := re.search(pattern.encode(), self.unread)):
            assert self._read(deadline), f"tarn ended after {self.unread!r}"
        text, self.unread = self.unread[: match.end()], self.unread[match.end() :]
        return text.decode()

    def await_prompt(self):
        """Gives the lines up to the next prompt, without the first, which was typed."""
        _, *lines, prompt = ["", *without_escapes(self.expect(PROMPT)).split("\n")]
        self.prompt = prompt.split()[-1]
        return lines[1:]

    def enter(self, keys):
        self.type(keys + "\r")
        return self.await_prompt()

    def finish(self):
        """Gives the exit code, and all that is still unread."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self._read(deadline):
            pass
        check_no_sanitizer_report(self.unread.decode())
        return self.process.wait(TIMEOUT_SECONDS), self.unread.decode()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
