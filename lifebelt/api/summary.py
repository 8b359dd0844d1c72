"""What a notebook shows for a `Model`."""

from collections.abc import Iterable
from html import escape

from lifebelt.model.predictor import Predictor

_MOST_FEATURES = 30
_METRICS = {"auc": "AUC", "log_loss": "Log-loss", "precision": "Precision", "recall": "Recall"}
# These classes keep Jupyter from typesetting what stands between two dollar signs in a name.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


def summary_html(predictor: Predictor) -> str:
    model, schema = predictor.describe(), predictor.schema
    threshold = "each record's own, from its cost" if schema.cost else f"{model.threshold:.3g}"
    facts = {
        "Predicts": f"{schema.target}: {schema.positive}, against {schema.negative}",
        "Threshold": threshold,
        "Beta": f"{model.beta:g}",
        "Trees": f"{model.trees:,}",
        "Rows": f"{model.provenance.rows:,}",
    }
    if model.metrics:
        facts["Measured on"] = model.provenance.validation
        for key, label in _METRICS.items():
            if (value := getattr(model.metrics, key)) is not None:
                facts[label] = f"{value:.3f}"
    kinds = [(feature.name, str(feature.kind)) for feature in schema.features]
    if len(kinds) > _MOST_FEATURES:
        kinds[_MOST_FEATURES:] = [(f"and {len(kinds) - _MOST_FEATURES:,} more", "")]
    return (
        f'<div class="{_NO_MATH}" style="display:flex;flex-wrap:wrap;gap:2em;align-items:start">'
        f"{_table(f'Lifebelt model {model.name} ({model.id})', facts.items())}"
        f"{_table('Features', kinds)}</div>"
    )


def _table(caption: str, rows: Iterable[tuple[str, str]]) -> str:
    left = 'style="text-align:left"'
    body = "".join(
        f"<tr><th {left}>{escape(name)}</th><td {left}>{escape(value)}</td></tr>"
        for name, value in rows
    )
    heading = f'<caption style="caption-side:top;text-align:left">{escape(caption)}</caption>'
    return f'<table style="margin:0">{heading}{body}</table>'
