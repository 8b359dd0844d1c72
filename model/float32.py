"""Whether a model reads a float32 0.1 as 0.1, or exactly, as 0.10000000149.

The two can fall on different sides of a split, so a model must read what its training read.
"""

import numpy as np

from lifebelt.model.file import ModelFile

_FIRST_DECIMAL_FORMAT = 3  # before it, training read a DataFrame's float32 exactly


def reads_exactly(file: ModelFile) -> bool:
    if file.provenance.imported:
        return True  # as LightGBM does
    if file.format >= _FIRST_DECIMAL_FORMAT:
        return False
    spreads = file.distributions.features if file.distributions else {}
    for feature in file.record_schema.features:
        seen, spread = feature.usual(), spreads.get(feature.name)
        if seen and _were_float32([seen.low, seen.high, *(spread.edges if spread else ())]):
            return True
    return False


def _were_float32(numbers: list[float]) -> bool:
    """Whether each is exactly a float32, and some have digits that only its rounding explains."""
    with np.errstate(over="ignore"):
        narrow = np.array(numbers, np.float32)
    pairs = zip(numbers, narrow, strict=True)
    return narrow.tolist() == numbers and any(n % 1 and n != float(str(f)) for n, f in pairs)
