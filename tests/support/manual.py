"""Reads the Markdown of the README and of docs/."""

import collections
import re

from support.binary import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])

_FENCE = re.compile(r"^ *```.*?^ *```$", re.M | re.S)


def page_name(page):
    return str(page.relative_to(REPOSITORY))


def prose(page):
    """The page without its fenced blocks."""
    return _FENCE.sub("", page.read_text())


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
