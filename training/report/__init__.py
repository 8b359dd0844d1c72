"""The model's card, and the parts that every self-contained HTML report is built from."""

import math
import re
from typing import Any

import jinja2

from lifebelt.model.line_breaks import pieces
from lifebelt.model.metrics import HEADLINE, LOWER_IS_BETTER
from lifebelt.model.wording import (
    as_text,
    figure,
    percent,
    printable,
    probability_in_words,
    told_apart,
)
from lifebelt.training.measuring import segments

# Users' text is escaped, so on a page only markup holds a < or an &.
_MARKUP_OR_LONG_NAME = re.compile(
    r"<head>.*?</head>|<svg.*?</svg>|<code.*?</code>|<[^>]*>|&#?\w+;|(?P<name>[\w./]{13,})", re.S
)
_LONGEST_WORD = 20  # characters, which leave room for two figures on a phone


def render(package: str, template: str, **values: Any) -> str:
    """Fills in a template of `package`, which may use the head and the macros kept here."""
    # Escaping is on for everything but the plots, whose text matplotlib escapes.
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(each, ".") for each in (package, __name__)]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {
        "figure": figure,
        "text": as_text,
        "percent": percent,
        "count": "{:,}".format,
        "printable": printable,
        "signed": lambda value: "n/a" if value is None else told_apart(value, 0, _signed)[0],
        "probability": probability_in_words,
    }
    templates.globals |= {
        "percents": told_apart,
        "figures": _figures,
        "amounts": lambda one, other: told_apart(one, other, _money),
        "guessing": _guessing,
        "headline": HEADLINE,
        "lower_is_better": LOWER_IS_BETTER,
        "fewest_judged": segments.FEWEST_JUDGED,
    }
    return _MARKUP_OR_LONG_NAME.sub(_breakable, templates.get_template(template).render(**values))


def _breakable(found: re.Match[str]) -> str:
    """A browser takes a name with underscores for one word, and would cut it anywhere."""
    return "<wbr>".join(pieces(found[0], _LONGEST_WORD)) if found["name"] else found[0]


def _figures(one: float | None, other: float | None) -> tuple[str, str]:
    if one is None or other is None:
        return figure(one), figure(other)
    return told_apart(one, other, figure)


def _signed(value: float, more_decimals: int) -> str:
    return f"{value:+z.{3 + more_decimals}f}"


def _money(amount: float, more_decimals: int) -> str:
    return f"{amount:,.{(2 if amount < 100 else 0) + more_decimals}f}"


def _guessing(rate: float) -> dict[str, float]:
    """What a model scores if it gives every record the observed rate as its probability."""
    log_loss = sum(-share * math.log(share) for share in (rate, 1 - rate) if share > 0)
    return {"log_loss": log_loss, "brier": rate * (1 - rate)}
