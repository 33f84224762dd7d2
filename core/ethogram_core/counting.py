"""A number with the words that agree with it."""

import re

_CHOICE = re.compile(r"\[(?:([^]|]*)\|)?([^]|]*)]")


def counted(count: int, words: str) -> str:
    """`counted(1, "task")` is `1 task`. Where an `s` at the end will not do, write `claim[s] [is|are] stale`."""
    if "[" not in words:
        words += "[s]"
    return f"{count:,} " + _CHOICE.sub(r"\1" if count == 1 else r"\2", words)
