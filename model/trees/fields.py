"""The lines of one tree in LightGBM's text, checked so that LightGBM can read them."""

import re

_NUMBERS = re.compile(r"(?:-?(?:\d++(?:\.\d++)?(?:e[+-]\d++)?|inf|nan)(?: |$))*+", re.ASCII)
_WHOLE_NUMBERS = re.compile(r"(?:-?\d{1,10}(?: |$))*+", re.ASCII)
_WHOLE = re.compile("num_|is_|cat_|.*_(feature|type|child|count)$")
_PER_SPLIT = (
    "split_feature", "split_gain", "threshold", "decision_type", "left_child", "right_child",
    "internal_value", "internal_weight", "internal_count",
)  # fmt: skip
_PER_LEAF = ("leaf_value", "leaf_weight", "leaf_count")
_SINGLE = ("num_leaves", "num_cat", "is_linear", "shrinkage")
_PATTERNS = {
    key: _WHOLE_NUMBERS if _WHOLE.match(key) else _NUMBERS
    for key in (*_PER_SPLIT, *_PER_LEAF, *_SINGLE, "cat_boundaries", "cat_threshold")
}


def checked_fields(block: str) -> dict[str, str]:
    """By name: its numbers, as text. `block` is what follows "Tree=".

    Raises ValueError or LookupError unless each field is known, and of the right length.
    """
    number, *lines = block.rstrip("\n").split("\n")
    fields = dict(line.split("=") for line in lines)
    require(number.isdecimal() and len(fields) == len(lines) and block.endswith("\n"))
    require(all(_PATTERNS[key].fullmatch(words) for key, words in fields.items()))
    lengths = {key: words.rstrip().count(" ") + bool(words) for key, words in fields.items()}
    require(all(lengths.get(key, 1) == 1 for key in _SINGLE))
    require(int(fields.get("is_linear", 0)) == 0)

    leaves = int(fields["num_leaves"])
    require(lengths["leaf_value"] == leaves > 0)
    require(all(lengths[key] == leaves - 1 for key in _PER_SPLIT))
    require(all(lengths[key] == leaves or lengths[key] < leaves == 1 for key in _PER_LEAF))
    return fields


def require(condition: object) -> None:
    if not condition:
        raise ValueError("a tree is damaged")
