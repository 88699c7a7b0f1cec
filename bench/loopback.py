"""Runs a command where it can reach nothing but loopback: `python -m bench.loopback COMMAND...`.

The command gets a network namespace of its own. Where the system forbids that, it runs as it is.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

VARIABLE = "TARN_LOOPBACK"  # Set for such a command, to "namespace" or "shared".

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def command_line(command: list[str]) -> list[str]:
    return [sys.executable, "-m", "bench.loopback", *command]


def _find_unshare() -> list[str] | None:
    if shutil.which("unshare"):
        for unshare in (["unshare", "--net"], ["unshare", "--net", "--map-root-user"]):
            if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode == 0:
                return unshare
    return None


def _bring_loopback_up() -> None:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def main(command: list[str]) -> None:
    if command[0] == "--entered":
        command = command[1:]
        _bring_loopback_up()
        os.environ[VARIABLE] = "namespace"
    elif unshare := _find_unshare():
        command = [*unshare, *command_line(["--entered", *command])]
    else:
        print("This system forbids network namespaces; going on without one.", file=sys.stderr)
        os.environ[VARIABLE] = "shared"
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
