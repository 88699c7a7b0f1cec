"""Reads the Markdown of the README and of docs/."""

import collections
import os
import re
from dataclasses import dataclass

from support.binary import REPOSITORY

MANUAL = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]
PAGES = [*MANUAL, REPOSITORY / "CONTRIBUTING.md"]

_BLOCK = re.compile(
    r"(?:^<!-- not run: (?P<excuse>[^\n]+) -->\n)?"
    r"^(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^(?P=indent)```\n"
    r"(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.M | re.S,
)
_NOT_CODE = ("", "text", "mermaid")


@dataclass(frozen=True)
class Example:
    place: str
    language: str
    code: str
    output: str | None  # A `text` block right after it.
    excuse: str | None  # From the comment <!-- not run: WHY --> right before it.


def page_name(page):
    return os.path.relpath(page, REPOSITORY)


def prose(page):
    """The page without its fenced blocks."""
    return _BLOCK.sub("", page.read_text())


def examples(page):
    text = page.read_text()
    for block in _BLOCK.finditer(text):
        if block["language"] not in _NOT_CODE:
            line = text.count("\n", 0, block.start("code"))
            fields = block.group("language", "code", "output", "excuse")
            yield Example(f"{page_name(page)}:{line}", *fields)


def links(page):
    """The file and the anchor of each link and image that stays within the repository."""
    text = re.sub(r"(`+).*?\1", "code", prose(page), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """The anchors that GitHub makes of the page's headings."""
    seen = collections.Counter()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1
