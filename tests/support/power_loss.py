"""Takes from a folder what a loss of power could have taken, given the trace of src/io/fault.h.

A file's bytes last once the file is synced, and a name once its folder is. Everything from before
the trace counts as synced.
"""

import shutil
from pathlib import Path


def operations(trace):
    """Each line of the trace, as (operation, path, target)."""
    lines = trace.read_text().splitlines() if trace.exists() else []
    fields = [line.split("\t") for line in lines]
    return [(operation, Path(path), Path(target)) for operation, path, target in fields]


def unsynced(trace):
    """The files whose bytes are not durable, and the names whose latest change is not."""
    contents, names = set(), set()
    for operation, path, target in operations(trace):
        if operation == "sync":
            contents.discard(path)
            names = {name for name in names if name.parent != path}
        elif operation == "write":
            contents.add(path)
        elif operation in ("link", "rename"):
            names.update([target, path] if operation == "rename" else [target])
            contents.discard(target)
            if path in contents:
                contents.add(target)
        else:
            names.add(path)
    return contents, names


def lose_power(folder, before, trace, keeps_name):
    """Empties the unsynced files, and undoes each unsynced change of a name unless `keeps_name`.

    `before` is a copy of `folder` from the start of the trace.
    """
    contents, names = unsynced(trace)
    for path in contents:
        if path.exists():
            path.write_bytes(b"")
    for path in sorted(names):
        if keeps_name(path) or not path.is_relative_to(folder):
            continue
        old = before / path.relative_to(folder)
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
        if old.is_dir() and path.parent.is_dir():
            path.mkdir()
        elif old.is_file() and path.parent.is_dir():
            shutil.copy(old, path)
