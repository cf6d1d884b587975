"""Work on a large table in parts, so that memory stays bounded and the cache is used."""

from collections.abc import Iterator


def chunks(count: int, most: int) -> Iterator[slice]:
    """Slices that cover `count` items, `most` at a time, but at least one."""
    step = max(1, most)
    return (slice(start, start + step) for start in range(0, count, step))
