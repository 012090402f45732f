"""Tells which of a plan's arguments are the same memory."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    """Bytes of the memory object with the handle `owner`, or of the address space if that is 0."""

    owner: int
    start: int
    end: int


def merged(spans: Iterable[Span]) -> list[Span]:
    """Sorts the spans, and joins those that overlap."""
    joined: list[Span] = []
    for span in sorted(set(spans)):
        if joined and joined[-1].owner == span.owner and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined


def overlapping(joined: list[Span], span: Span) -> range:
    """The indices of the merged spans that share bytes with this one."""
    first = bisect_right(joined, (span.owner, span.start), key=lambda it: (it.owner, it.end))
    end = bisect_right(joined, (span.owner, span.end - 1), key=lambda it: (it.owner, it.start))
    return range(first, end)
