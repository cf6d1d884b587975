"""A message names an option as its reader would type it: a keyword, or the command's flag."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from subprocess import list2cmdline

_as_flags = ContextVar("as_flags", default=False)


@contextmanager
def as_flags() -> Iterator[None]:
    """Within this block, `option` speaks for the command."""
    token = _as_flags.set(True)
    try:
        yield
    finally:
        _as_flags.reset(token)


def flag(name: str) -> str:
    return "-k" if name == "k" else "--" + name.replace("_", "-")


def option(name: str, value: object = None) -> str:
    """An option's name, or with a `value`, text that can be pasted into a call or a shell.

    >>> option("missing", "drop")
    "missing='drop'"
    >>> with as_flags():
    ...     option("all_rows", True), option("na", "---"), option("na", {"wind": 99})
    ('--all-rows', '--na=---', '--na wind=99')
    """
    if not _as_flags.get():
        return name if value is None else f"{name}={value!r}"
    if value is None or value is True:
        return flag(name)
    words = words_of(value)
    if any(word.startswith("-") for word in words):  # Alone, it would be taken for a flag.
        return " ".join(f"{flag(name)}={quoted(word)}" for word in words)
    return " ".join([flag(name), *map(quoted, words)])


def options(**values: object) -> str:
    """Several options that are to be passed together. Those that are None are left out."""
    given = (option(name, value) for name, value in values.items() if value is not None)
    return (" " if _as_flags.get() else ", ").join(given)


def words_of(value: object) -> list[str]:
    """A value as the command takes it: a list is several words, and a dict is NAME=VALUE."""
    if hasattr(value, "items"):  # A mapping, or a pandas Series.
        pairs = ((name, word) for name, each in value.items() for word in words_of(each))
        return [word if name == "" else f"{name}={word}" for name, word in pairs]
    return list(map(str, value if isinstance(value, list | tuple | set) else [value]))


def quoted(word: str) -> str:
    """The shells of Windows know only double quotes."""
    return list2cmdline([word]) if os.name == "nt" else shlex.quote(word)
