"""How many records one request may hold."""

from lifebelt.model.options import Options
from lifebelt.model.predictor import Predictor
from lifebelt.service.http.refusal import Refusal
from lifebelt.service.settings import Settings


def parsing_limits(predictor: Predictor, settings: Settings) -> tuple[int, int]:
    """A body with more records or values than these is refused before it is parsed."""
    # Generous, so that a request just over the limit gets the exact message of `check_size`.
    records = 2 * settings.max_records + 100
    return records, records * len(predictor.encoder.roles.meanings)


def check_size(records: int, predictor: Predictor, options: Options, settings: Settings) -> None:
    limit, reason = settings.max_records, ""
    for kind in options.explain:
        own_limit = settings.max_records_by_explanation.get(kind, limit)
        if own_limit < limit:
            limit, reason = own_limit, f" with explain={kind}"
    if records > limit:
        message = f"{records:,} records are too many; send at most {limit:,} at a time{reason}"
        raise Refusal.of(413, "too_many_records", message)

    trees = predictor.scorer.trees
    if records * trees > settings.max_contributions and options.explain & {"trees", "paths"}:
        message = (
            f"{records:,} records of {trees:,} trees exceed {settings.max_contributions:,} tree "
            f"contributions; send at most {settings.max_contributions // trees:,} records at a "
            "time, or ask for none with explain=none"
        )
        raise Refusal.of(413, "too_many_contributions", message)

    features = len(predictor.schema.features)
    # explain=changes scores the record again for each feature that it varies.
    varied = (len(options.vary) or features) if "changes" in options.explain else 1
    limit = max(1, settings.max_values // (features * varied))
    if records > limit:
        message = (
            f"{records:,} records of {features:,} features are too many; "
            f"send at most {limit:,} at a time"
        )
        if varied > 1:
            message += ", or name fewer features with vary"
        raise Refusal.of(413, "too_many_values", message)
