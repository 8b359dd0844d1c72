"""The basic types that all of Lifebelt shares."""

import ast
import inspect
import textwrap
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler

Floats = NDArray[np.float64]
Category = bool | int | str
Value = bool | int | float | str

UNKNOWN = -1.0  # the code of a category that training never saw


class Frozen(BaseModel):
    """A value that is saved or sent as JSON. Its fields' docstrings appear in OpenAPI."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> Any:
        # pydantic's `use_attribute_docstrings` would parse each class's source at every start.
        schema = handler(core)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for owner in cls.__mro__[: cls.__mro__.index(Frozen)]:
            for name, text in _field_docstrings(owner).items():
                properties.get(name, {}).setdefault("description", text)
        return schema


@cache
def _field_docstrings(owner: type) -> dict[str, str]:
    try:
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
    except OSError:  # a class that was made at run time has no source
        return {}
    assert isinstance(definition, ast.ClassDef)
    return {
        ast.unparse(field.target): inspect.cleandoc(ast.literal_eval(following.value))
        for field, following in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr)
    }
