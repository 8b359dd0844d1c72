"""The model's card and the drift report, each one self-contained HTML page."""

from typing import Any

import jinja2

from lifebelt.model.wording import as_text, figure, percent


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
    }
    return templates.get_template(template).render(**values)
