"""Lets `lifebelt predict --url` score through a running service."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from lifebelt.client import Client, ServiceError, wants_exact_float32
from lifebelt.model.errors import LifebeltError
from lifebelt.model.options import Options
from lifebelt.model.presets import encoder_for
from lifebelt.model.records.batch import Batch
from lifebelt.model.schema import Schema
from lifebelt.tables.results import Answers, result_fields
from lifebelt.tables.scoring import Backend, RowNumbers


@contextmanager
def remote_backend(url: str) -> Iterator[Backend]:
    """Checks rows here with the service's schema, since one bad row would fail a whole request."""
    try:
        client = Client(url)
        model = client.model()
        encoder = encoder_for(Schema.model_validate(model))
    except ServiceError as error:
        hint = " Set LIFEBELT_API_KEY." if error.status == 401 else " Check --url."
        raise LifebeltError(f"{str(error).rstrip('.')}.{hint}") from error
    except ValidationError as error:
        raise LifebeltError("That is not a Lifebelt service. Check --url.") from error

    def answer(batch: Batch, rows: RowNumbers, options: Options) -> Answers:
        records = (
            {field: values[row] for field, values in batch.given.items()} for row in rows.tolist()
        )
        try:
            answers = client.predict(records, **options.model_dump(mode="json"))
        except ServiceError as error:
            raise LifebeltError(f"The service failed. {error}") from error
        if any(each["model"] != model["id"] for each in answers):
            raise LifebeltError("The service changed its model during the run. Run it again.")
        return {
            field: [each[field.name] for each in answers]
            for field in result_fields(encoder.schema, options)
        }

    with client:
        yield Backend(model["id"], encoder, model["trees"], wants_exact_float32(model), answer)
