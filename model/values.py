"""The basic types that all of Lifebelt shares."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Floats = NDArray[np.float64]
Category = bool | int | str
Value = bool | int | float | str

UNKNOWN = -1.0  # the code of a category that training never saw


class Frozen(BaseModel):
    """A value that is saved or sent as JSON. Its fields' docstrings appear in OpenAPI."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)
