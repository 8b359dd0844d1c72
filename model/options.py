"""What a caller may choose about a prediction.

This is the one definition: the query string of /predict and its OpenAPI parameters follow from it.
"""

from typing import TYPE_CHECKING, Any, Literal, get_args

from pydantic import Field, ValidationInfo, field_validator

from lifebelt.model.errors import OptionError
from lifebelt.model.records.numbers import POINT, read_number
from lifebelt.model.values import Frozen
from lifebelt.model.wording import as_text, excerpt, listing

Explanation = Literal["none", "trees", "features", "paths", "reasons", "changes", "values"]
EXPLANATIONS: tuple[Explanation, ...] = get_args(Explanation)


class Options(Frozen):
    """Takes a user's own words or values, and raises `OptionError` on a wrong one."""

    explain: frozenset[Explanation] = Field(
        default=frozenset[Explanation]({"trees"}),
        description="The explanations to add: each tree's contribution (`trees`), each feature's "
        "(`features`), the way through each tree (`paths`), the strongest `reasons`, the "
        "`changes` that would flip the prediction, or the `values` as they were read. "
        "`none` must stand alone.",
    )
    threshold: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="The least probability that predicts the positive outcome. "
        "By default, the model's own.",
    )
    vary: frozenset[str] = Field(
        default=frozenset(),
        description="With explain=changes: the only features to try. By default, all.",
    )
    what_if: bool = Field(
        default=False,
        description="The records are hypothetical: they do not count towards drift, and are "
        "marked in the prediction log.",
    )

    if TYPE_CHECKING:

        def __init__(self, **given: Any) -> None: ...

    @field_validator("explain", mode="before")
    @classmethod
    def _known_kinds(cls, given: Any) -> frozenset[str]:
        kinds = as_list(given) or ["none"]
        for kind in kinds:
            if not isinstance(kind, str) or kind not in EXPLANATIONS:
                rule = f"must be one of {listing(EXPLANATIONS)}, and may repeat"
                raise OptionError("explain", f"{rule}; got {excerpt(kind)}")
        if "none" in kinds and len(set(kinds)) > 1:
            raise OptionError("explain", "none contradicts the other kinds; give it alone")
        return frozenset(kinds)

    @field_validator("threshold", mode="before")
    @classmethod
    def _a_probability(cls, given: Any) -> float | None:
        if given is None:
            return None
        share = read_number(as_text(given), POINT)
        if share is None or not 0 <= share <= 1:
            raise OptionError("threshold", f"must be a number from 0 to 1; got {excerpt(given)}")
        return share

    @field_validator("vary", mode="before")
    @classmethod
    def _with_changes(cls, given: Any, info: ValidationInfo) -> frozenset[str]:
        names = frozenset(map(str, as_list(given)))
        if names and "changes" not in info.data["explain"]:
            raise OptionError("vary", "only limits the explanation 'changes'; ask for that too")
        return names

    @field_validator("what_if", mode="before")
    @classmethod
    def _true_or_false(cls, given: Any) -> bool:
        if as_text(given).lower() not in ("true", "false"):
            raise OptionError("what_if", f"must be true or false; got {excerpt(given)}")
        return as_text(given).lower() == "true"


def as_list(given: Any) -> list[Any]:
    """The values of an option that may repeat. One value needs no list around it."""
    if given is None:
        return []
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        return [given]
    return list(given)
