"""The compiled core, whose source is in core/. Its constructors raise ValueError on bad trees."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.values import Floats

def has_avx2() -> bool: ...

class TooLarge(Exception): ...

class Split:
    def __init__(self, input: int, column: int, goes_right: bytes, /) -> None: ...

class Tree:
    def __init__(
        self,
        splits: Sequence[int],
        left: Sequence[int],
        right: Sequence[int],
        split_rows: Sequence[float],
        leaf_rows: Sequence[float],
        values: Sequence[float],
        /,
    ) -> None: ...

class Forest:
    def __init__(
        self, edges: Sequence[Sequence[float]], splits: Sequence[Split], trees: Sequence[Tree], /
    ) -> None: ...

class Scorer:
    def __init__(self, forest: Forest, walk: bool = False, portable: bool = False) -> None: ...
    @property
    def trees(self) -> int: ...
    @property
    def walked_trees(self) -> int: ...
    def totals(self, matrix: Floats, /) -> Floats: ...
    def varied_totals(self, record: Floats, first_input: int, codes: Floats, /) -> Floats: ...
    def contributions(self, matrix: Floats, /) -> Floats: ...
    def leaves(self, matrix: Floats, /) -> NDArray[np.int32]: ...

class ShapTables:
    def __init__(
        self, forest: Forest, feature_of: Sequence[int], most_bytes: int, portable: bool = False
    ) -> None: ...
    @property
    def size(self) -> int: ...
    def values(self, matrix: Floats, /) -> Floats: ...
