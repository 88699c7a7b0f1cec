"""Runs a page's examples in order, as a reader would, in a folder that examples/sample.sql fills.

| Language | Runs                                                                                 |
|----------|--------------------------------------------------------------------------------------|
| sql      | In the page's one psql session, on a server whose datastore is `data`                |
| sh       | By `sh -e`. A last line `tarn server --config FILE` replaces that server             |
| python   | In the page's one namespace                                                          |
| yaml     | By `tarn server --check`. With a first line `# NAME.yaml`, it is saved as that file  |
| c, java  | Compiled, as program.c or Example.java, and run                                      |

Where a page shows output, the example must print just that; `...` stands for any text. It may fail
only if that output has an error. An address in an example must be one of `stand_ins`, which maps it
to a server of the tests, and paths must be relative.
"""

import contextlib
import gc
import io
import os
import re
import subprocess
import threading

import pytest

from support.binary import BINARY, REPOSITORY, TIMEOUT_SECONDS, environment, run_cli
from support.manual import examples
from support.server import Server
from support.target import JAVA

_PORT = "5440"
_USERS = "users: {me: {auth: {method: trust}}}\n"
_DATASTORES = "datastores: {default: {kind: pivotlake, location: data}}\n"
_END_OF_EXAMPLE = "-- end of the example --"

_ADDRESS = re.compile(r"\b(?:s3a?|gs|gcs|https?)://[^/\s'\"]*|\b127\.0\.0\.1:\d+|(?<=-p )\d+")
_BEYOND_THE_FOLDER = re.compile(
    r"(?<![^\s'\"=>])(?:/(?!dev/)\w|~/|\.\./(?!build/|examples/))|\bsudo\b"
)
_SERVES = re.compile(r"^\S*tarn server --config (\S+) *(?:#.*)?\n\Z", re.M)


def make_sample(folder):
    made = run_cli("open", "data", "-f", REPOSITORY / "examples/sample.sql", cwd=folder)
    assert made.returncode == 0, made.stderr


def runnable(page):
    return [example for example in examples(page) if not example.excuse]


def needs_ray(page):
    return any("tarn.ray." in example.code for example in runnable(page))


def matches(shown, printed):
    def tidy(text):
        return "\n".join(line.rstrip() for line in text.splitlines() if line.strip())

    return re.fullmatch(re.escape(tidy(shown)).replace(r"\.\.\.", ".*"), tidy(printed), re.S)


class ExampleRunner:
    def __init__(self, folder, stand_ins=None, variables=None, other_folders=()):
        self._folder, self._stand_ins = folder, stand_ins or {}
        self._allowed_paths = [*self._stand_ins.values(), *map(str, other_folders)]
        self._namespace = {"__name__": "__main__"}
        self._server = self._psql = None
        self._serving = contextlib.ExitStack()
        (folder / "build").symlink_to(BINARY.parent)
        (folder / "examples").symlink_to(REPOSITORY / "examples")
        (folder / "tarn.pc").write_text(
            f"Name: tarn\nDescription:\nVersion: 0\nCflags: -I{REPOSITORY}/include\n"
            f"Libs: -L{BINARY.parent} -Wl,-rpath,{BINARY.parent} -ltarn\n"
        )
        (folder / "tarn.toml").write_text(f"[Driver]\nshared = '{BINARY.parent}/libtarn.so'\n")
        self._variables = {
            "PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}",
            "TARN_LIBRARY": str(BINARY.with_name("libtarn.so")),
            "PKG_CONFIG_PATH": str(folder),
            "ADBC_DRIVER_PATH": str(folder),
            "PGPORT": "0",  # A client that names no port reaches no server.
            "PSQLRC": os.devnull,
            "PGGSSENCMODE": "disable",
            **(variables or {}),
        }

    def run_page(self, page):
        try:
            for example in runnable(page):
                self._run(example)
        finally:
            self._namespace.clear()
            gc.collect()
            self._serving.close()

    def _run(self, example):
        run = getattr(self, f"_run_{example.language}", None)
        assert run, f"{example.place}: nothing runs {example.language}"
        succeeded, printed = run(self._localize(example))
        shown = example.output
        if succeeded == bool(shown and re.search(r"ERROR:|^tarn: ", shown, re.M)):
            outcome = "did not fail" if succeeded else "failed"
            pytest.fail(f"{example.place} {outcome}:\n{printed}", pytrace=False)
        if shown and not matches(shown, printed):
            pytest.fail(f"{example.place} printed:\n{printed}", pytrace=False)

    def _localize(self, example):
        code = example.code
        named = set(_ADDRESS.findall(code)) - {*self._stand_ins, _PORT, f"127.0.0.1:{_PORT}"}
        assert not named, f"{example.place}: no server of the tests stands in for {named}"
        assert not _BEYOND_THE_FOLDER.search(code), f"{example.place} leaves its folder"
        if _PORT in code and example.language != "yaml":
            code = code.replace(_PORT, str(self._running_server().port))
        return _ADDRESS.sub(lambda address: self._stand_ins.get(address[0], address[0]), code)

    def _running_server(self):
        if not self._server:
            allowed = f"allowed_paths: {self._allowed_paths}"
            self._serve(f"server: {{bind: '127.0.0.1:{_PORT}', {allowed}}}\n{_DATASTORES}{_USERS}")
        return self._server

    def _serve(self, config):
        assert f"127.0.0.1:{_PORT}" in config
        self._serving.close()
        self._psql = None
        self._user = re.search(r"^users:[\s{]*(\w+)", config, re.M)[1]
        server = Server(self._folder, config=config.replace(_PORT, "0"), env=self._variables)
        self._server = self._serving.enter_context(server)

    def _process_options(self):
        return {
            "cwd": self._folder,
            "env": environment(self._variables),
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            "encoding": "utf-8",
            "errors": "replace",
        }

    def _execute(self, *command):
        options = self._process_options()
        done = subprocess.run(command, input="", timeout=TIMEOUT_SECONDS, check=False, **options)
        return done.returncode == 0, done.stdout

    def _run_sql(self, code):
        if not self._psql:
            command = ["psql", self._running_server().conninfo(user=self._user)]
            psql = subprocess.Popen(command, stdin=subprocess.PIPE, **self._process_options())
            self._psql = self._serving.enter_context(psql)
        watchdog = threading.Timer(TIMEOUT_SECONDS, self._psql.kill)
        watchdog.start()
        print(f"{code};\n\\warn {_END_OF_EXAMPLE}", file=self._psql.stdin, flush=True)
        printed = ""
        while line := self._psql.stdout.readline():
            printed += line
            if _END_OF_EXAMPLE in line:
                break
        watchdog.cancel()
        printed, has_ended, _ = printed.partition(_END_OF_EXAMPLE)
        return bool(has_ended) and "ERROR:" not in printed, printed

    def _run_sh(self, code):
        serves = _SERVES.search(code)
        outcome = self._execute("sh", "-ec", _SERVES.sub("", code))
        if serves:
            self._serve((self._folder / serves[1]).read_text())
        return outcome

    def _run_python(self, code):
        with (
            pytest.MonkeyPatch.context() as patch,
            contextlib.redirect_stdout(io.StringIO()) as out,
        ):
            patch.chdir(self._folder)
            for name, value in self._variables.items():
                patch.setenv(name, value)
            exec(code, self._namespace)
        return True, out.getvalue()

    def _run_yaml(self, code):
        named = re.match(r"# (\S+\.yaml)\n", code)
        name = named[1] if named else "fragment.yaml"
        is_whole = named or re.search(r"^users:", code, re.M)
        (self._folder / name).write_text(code if is_whole else code + _USERS)
        return self._execute("tarn", "server", "--config", name, "--check")

    def _run_c(self, code):
        (self._folder / "program.c").write_text(code)
        flags = "-Wall -Werror $(pkg-config --cflags --libs tarn)"
        return self._run_sh(f"cc program.c {flags} -o program; ./program")

    def _run_java(self, code):
        (self._folder / "Example.java").write_text(code)
        return self._execute(*JAVA, "Example.java")
