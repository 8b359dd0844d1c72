"""The bytes of an Arrow array of text. A glance at them can spare a search of every cell."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def all_bytes(texts: Any) -> bytes:
    """The cells, end to end."""
    data, offsets = _buffers(texts)
    return data[offsets[0] : offsets[-1]].tobytes()


def first_bytes(texts: Any) -> NDArray[np.uint8]:
    """Each cell's first byte, or 0 if it has none."""
    data, offsets = _buffers(texts)
    if not len(data):
        return np.zeros(len(texts), np.uint8)
    firsts: NDArray[np.uint8] = data.take(offsets[:-1], mode="clip") * (offsets[1:] > offsets[:-1])
    return firsts


def _buffers(texts: Any) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int64 if texts.type == pa.large_string() else np.int32)
    return np.frombuffer(data or b"", np.uint8), starts[texts.offset :][: len(texts) + 1]
