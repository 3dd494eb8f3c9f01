"""Runs a program in a real pseudo-terminal, and reads its screen."""

import contextlib
import fcntl
import os
import select
import struct
import subprocess
import termios
import time

import psutil
import pyte


class Terminal:
    def __init__(self, command, size=(80, 24), env=None):
        self.fd, child = os.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self.screen)
        self._parsed = 0
        self.output = []  # (time, bytes)
        inherited = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "LINES")}
        self.started = time.perf_counter()
        self.process = psutil.Popen(
            command,
            stdin=child,
            stdout=child,
            stderr=child,
            env=inherited | {"TERM": "xterm-256color", "COLORTERM": "truecolor"} | (env or {}),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(psutil.Error):
            for member in self.family():
                member.kill()
        self.process.wait()
        self.hang_up()

    def family(self):
        return [self.process, *self.process.children(recursive=True)]

    def hang_up(self):
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

    def read_once(self, seconds):
        if self.fd is None or not select.select([self.fd], [], [], seconds)[0]:
            return False
        with contextlib.suppress(OSError):
            self.output.append((time.perf_counter(), os.read(self.fd, 1 << 20)))
            return True
        return False

    def read_for(self, seconds):
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            self.read_once(left)

    def read_until_quiet(self):
        while self.read_once(1):
            pass

    def send(self, text):
        os.write(self.fd, text.encode())

    @property
    def raw(self):
        return b"".join(data for _, data in self.output)

    def text(self):
        self._stream.feed(b"".join(data for _, data in self.output[self._parsed :]))
        self._parsed = len(self.output)
        rows = (self.screen.buffer[row] for row in range(self.screen.lines))
        return "\n".join("".join(row[column].data for column in range(self.screen.columns)) for row in rows)

    def wait_for(self, wanted, seconds=60):
        holds = wanted if callable(wanted) else lambda text: wanted in text
        deadline = time.perf_counter() + seconds
        while not holds(text := self.text()):
            assert time.perf_counter() < deadline and self.process.poll() is None, f"never saw {wanted!r} in:\n{text}"
            self.read_for(0.03)
        return text

    def wait_for_exit(self, seconds=20):
        deadline = time.perf_counter() + seconds
        while self.process.poll() is None:
            if time.perf_counter() > deadline:
                raise subprocess.TimeoutExpired(self.process.args, seconds)
            self.read_for(0.02)
        while self.read_once(0):
            pass
        return self.process.returncode


def survivors(processes, seconds=10):
    """Those that are still running after a while."""

    def is_running(process):
        with contextlib.suppress(psutil.Error):
            return process.status() != psutil.STATUS_ZOMBIE

    deadline = time.perf_counter() + seconds
    while (alive := list(filter(is_running, processes))) and time.perf_counter() < deadline:
        time.sleep(0.05)
    return alive
