"""The model's card, the evaluation and the drift report, each one self-contained HTML page."""

from typing import Any

import jinja2

from lifebelt.model.metrics import HEADLINE, LOWER_IS_BETTER
from lifebelt.model.wording import as_text, figure, percent, printable
from lifebelt.training.measuring import segments


def render(template: str, **values: Any) -> str:
    # Escaping is on for everything but the plots, whose text matplotlib escapes.
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("lifebelt.training.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {
        "figure": figure,
        "text": as_text,
        "percent": percent,
        "count": "{:,}".format,
        "printable": printable,
        "signed": lambda value: "n/a" if value is None else f"{value:+.3f}",
        "money": lambda amount: f"{amount:,.0f}" if amount >= 100 else f"{amount:.2f}",
    }
    templates.globals |= {
        "headline": HEADLINE,
        "lower_is_better": LOWER_IS_BETTER,
        "segment_titles": segments.TITLES,
        "fewest_judged": segments.FEWEST_JUDGED,
    }
    return templates.get_template(template).render(**values)
