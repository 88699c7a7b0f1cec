"""Every link between the pages leads somewhere, and every path that they name exists."""

import re
import subprocess

import pytest

from support.binary import REPOSITORY
from support.manual import PAGES, anchors, links, page_name, prose

SOURCE_FOLDERS = ["src", "include", "python", "tests", "fuzz", "bench", "scripts", "cmake"]


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_to_files_and_headings(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_every_page_and_chart_can_be_reached_from_the_readme():
    reached, waiting = set(), {REPOSITORY / "README.md"}
    while waiting:
        reached |= waiting
        waiting = {target for page in waiting & set(PAGES) for target, _ in links(page)} - reached
    assert not {*PAGES, *REPOSITORY.glob("docs/**/*.svg")} - reached


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_the_source_files_that_a_page_names_exist(page):
    named = re.findall(rf"`((?:{'|'.join(SOURCE_FOLDERS)})/[a-z0-9_./*-]+)[` ]", prose(page))
    assert not [path for path in named if not any(REPOSITORY.glob(path))]


def test_a_name_is_in_the_file_that_follows_it():
    """As in: `script_run` (`src/engine/script.c`)."""
    form = r"`(\w+)`\s+\(`(src/\S+\.[ch])`\)"
    pairs = [pair for page in PAGES for pair in re.findall(form, prose(page))]
    assert pairs
    assert not [pair for pair in pairs if pair[0] not in (REPOSITORY / pair[1]).read_text()]


def test_the_pages_that_the_source_names_exist():
    search = ["grep", "-rhoIE", r"\bdocs/[a-z/-]+\.(md|svg|1)\b", *SOURCE_FOLDERS]
    found = subprocess.run(search, cwd=REPOSITORY, capture_output=True, text=True, check=True)
    assert not [path for path in set(found.stdout.split()) if not (REPOSITORY / path).exists()]
