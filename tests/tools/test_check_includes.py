"""Checks the check that includes go one way."""

import pytest

from check_includes import violations


def check(source, name, text):
    path = source / name
    path.parent.mkdir(parents=True)
    path.write_text(f"// A file.\n{text}\n")
    return list(violations(source))


@pytest.mark.parametrize("target", ['"base/error.h"', '"exec/sort/run.h"', "<sched.h>"])
def test_a_folder_may_include_from_itself_and_below(tmp_path, target):
    assert check(tmp_path, "exec/join/probe.c", f"#include {target}") == []


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("base/a.c", '#include "kernel/a.h"', "base/a.c:2: base may not include from kernel"),
        ("ipc/a.h", '#include "text/a.h"', "ipc/a.h:2: ipc may not include from text"),
        ("exec/b/a.c", " # include <cli/a.h>", "exec/b/a.c:2: exec may not include from cli"),
        ("io/a.c", '#include "../a.h"', "io/a.c:2: ../a.h must be named by its path from src"),
        ("misc/a.c", "", "misc/a.c: misc has no place among the layers"),
    ],
)
def test_other_includes_are_reported(tmp_path, name, text, complaint):
    assert check(tmp_path, name, text) == [complaint]
