"""Lets `lifebelt predict --url` score through a running service."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from lifebelt.client import Client, ServiceError
from lifebelt.model.errors import LifebeltError
from lifebelt.model.options import Options
from lifebelt.model.presets import encoder_for
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.encoder import ID, IGNORED, Encoder
from lifebelt.model.schema import Schema
from lifebelt.tables.results import Answers, result_fields
from lifebelt.tables.scoring import Backend, RowNumbers
from lifebelt.tables.table import Table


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

    def answer(chunk: Table, batch: Batch, rows: RowNumbers, options: Options) -> Answers:
        ids = _ids(chunk, rows, encoder)
        records = (
            {field: values[row] for field, values in batch.given.items()}
            | {name: values[place] for name, values in ids.items()}
            for place, row in enumerate(rows.tolist())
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
        shares = model.get("odd_shares", {})  # which a server before 0.4.0 does not give
        trees, exact = model["trees"], model["exact_float32"]
        yield Backend(model["id"], encoder, trees, exact, shares, answer, is_remote=True)


def _ids(chunk: Table, rows: RowNumbers, encoder: Encoder) -> dict[str, list[str | None]]:
    """The rows' ids and times, by which outcomes are later joined to the service's log.

    They are sent as text, since the service takes any text as an id.
    """
    schema = encoder.schema
    own = [
        chunk.column_names.find(name) for name in (schema.identifier, schema.time_column) if name
    ]
    names = [name for name in chunk.columns if encoder.role_of(name) == ID][:1]
    names += [name for name in own if name and encoder.role_of(name) == IGNORED]
    return {name: chunk.columns[name].take(rows).texts() for name in names}
