"""Finds the words, placeholders and statements in a text of SQL, and quotes what goes into one."""

import re
from collections.abc import Iterator

# Placeholders, words and semicolons, and whatever may hold their characters without being one.
_TOKEN = re.compile(
    r"""
      [eE]'(?:[^'\\]|\\.|'')*'
    | '[^']*'
    | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)
    | (?P<word>[^\W\d][\w$]* | "[^"]*")
    | --[^\r\n]*
    | (?P<comment>/\*)
    | (?P<placeholder>\?|\$\w+)
    | ;
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")


def split_statements(sql: str) -> list[str]:
    """The parts between semicolons that have more than comments."""
    ends = [token.start() for token in _tokens(sql) if token[0] == ";"]
    parts = (sql[start + 1 : end] for start, end in zip([-1, *ends], [*ends, None], strict=True))
    return [part for part in parts if not _is_blank(part)]


def _is_blank(sql: str) -> bool:
    while (sql := sql.lstrip()).startswith(("--", "/*")):
        sql = sql[_end_of_comment(sql, 0) :] if sql[0] == "/" else sql.partition("\n")[2]
    return not sql


def words(sql: str) -> Iterator[re.Match[str]]:
    """Keywords and names, with any quotes."""
    return (token for token in _tokens(sql) if token["word"])


def placeholders(sql: str) -> Iterator[re.Match[str]]:
    return (token for token in _tokens(sql) if token["placeholder"])


def _tokens(sql: str) -> Iterator[re.Match[str]]:
    position = 0
    while token := _TOKEN.search(sql, position):
        position = _end_of_comment(sql, token.start()) if token["comment"] else token.end()
        yield token


def _end_of_comment(sql: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(sql, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    return len(sql)


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
