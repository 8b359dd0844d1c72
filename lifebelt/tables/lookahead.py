"""Holds a table's chunks back, on disk, while a later row could change what they mean."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from tempfile import TemporaryFile
from typing import TypeVar

Chunk = TypeVar("Chunk")


def held_until(is_settled: Callable[[Chunk], bool], chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """The same chunks, in order. `is_settled` sees each once, and says whether to stop waiting."""
    remaining = iter(chunks)
    for first in remaining:
        if is_settled(first):
            yield first
            continue
        # The file has no name, so nothing but these chunks can be read back from it.
        with TemporaryFile() as held:
            for chunk in chain([first], remaining):
                pickle.dump(chunk, held)
                if chunk is not first and is_settled(chunk):
                    break
            end = held.tell()
            held.seek(0)
            while held.tell() < end:
                yield pickle.load(held)
