"""Lets `lifebelt predict --url` score through a running service."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from lifebelt.client import Client, ServiceError
from lifebelt.model.errors import LifebeltError
from lifebelt.model.options import Options
from lifebelt.model.presets import encoder_for
from lifebelt.model.records.batch import Batch
from lifebelt.model.schema import Schema


class RemoteBackend:
    """Checks rows here with the service's schema, since one bad row would fail a whole request."""

    def __init__(self, url: str) -> None:
        try:
            self._client = Client(url)
            description = self._client.model()
            self.encoder = encoder_for(Schema.model_validate(description))
        except ServiceError as error:
            hint = " Set LIFEBELT_API_KEY." if error.status == 401 else " Check --url."
            raise LifebeltError(f"{str(error).rstrip('.')}.{hint}") from error
        except ValidationError as error:
            raise LifebeltError("That is not a Lifebelt service. Check --url.") from error
        self.trees: int = description["trees"]
        self.id: str = description["id"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def predict(
        self, batch: Batch, rows: NDArray[np.intp], options: Options, fields: Sequence[str]
    ) -> list[Any]:
        records = (
            {field: values[row] for field, values in batch.given.items()} for row in rows.tolist()
        )
        try:
            answers = self._client.predict(records, **options.model_dump(mode="json"))
        except ServiceError as error:
            raise LifebeltError(f"The service failed. {error}") from error
        if any(answer["model"] != self.id for answer in answers):
            raise LifebeltError("The service changed its model during the run. Run it again.")
        return [[answer[name] for answer in answers] for name in fields]
