"""The model file: one versioned, checksummed JSON document. See docs/reference/model-file.md."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from lifebelt.model.drift.distributions import Distributions
from lifebelt.model.errors import LifebeltError
from lifebelt.model.metrics import Metrics
from lifebelt.model.schema import Schema
from lifebelt.model.values import Frozen, Value

FORMAT = 4
_OTHER_LIBRARIES = {
    "LightGBM": re.compile(rb"\W{0,9}tree\s+version="),
    "XGBoost": re.compile(rb'\W{0,20}learner"|\{L\x00{7}\x07learner'),  # JSON, or UBJSON
}
_ID_DIGITS = 12  # of the checksum


class Provenance(Frozen):
    """Where a model came from."""

    rows: int
    """In the training table, or in an imported model's sample."""
    positives: int | None
    """How many of them have the positive outcome. Null if they had no labels."""
    data_sha256: str
    """Of the encoded rows and labels, however they were saved."""
    seed: int
    """Which fixed the folds and the sampling."""
    tuned: bool
    """Whether the parameters come from a search."""
    imported: bool = False
    """Whether the trees are a user's own, and were not trained by Lifebelt."""
    validation: str
    """How the metrics were measured."""
    parameters: dict[str, Value]
    """LightGBM's, or an imported model's own."""
    versions: dict[str, str]
    """Of the libraries that wrote the file."""


class Sketch(Frozen):
    """Enough of the training rows' hashes to estimate how much of a table is among them."""

    hashes: str  # in hex, one after another; only of rows that occur once
    largest: int  # `hashes` has every such hash up to this value
    unique_rows: int
    pairs: int  # of rows that occur exactly twice


class Effect(Frozen):
    """A feature's partial dependence."""

    values: tuple[Value, ...]
    probabilities: tuple[float, ...]


class Learnt(Frozen):
    """Averages over some of the training rows, by feature."""

    rows: int
    importance: dict[str, float]
    effects: dict[str, Effect]

    def ranked(self) -> dict[str, float]:
        """The importances, largest first, in whatever order the file has its keys."""
        return dict(sorted(self.importance.items(), key=lambda pair: -pair[1]))


class ModelFile(Frozen):
    format: int = FORMAT
    name: str
    beta: float = Field(gt=0)
    threshold: float | None = Field(default=None, ge=0, le=1)  # if not the one that beta gives
    base_log_odds: float
    booster: str
    record_schema: Schema = Field(alias="schema")
    metrics: Metrics | None
    baseline_metrics: Metrics | None
    provenance: Provenance
    options: dict[str, Any] | None = None  # of training. See settings.py for a file without them
    distributions: Distributions | None = None
    sketch: Sketch | None = None
    learnt: Learnt | None = None
    # Whether training read a float32 0.1 as 0.10000000149. Only a migration sets it.
    exact_float32: bool = Field(default=False, exclude=True)


def checksum(document: dict[str, Any]) -> str:
    covered = {key: value for key, value in document.items() if key != "checksum"}
    text = json.dumps(covered, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def dump(contents: ModelFile) -> bytes:
    document = contents.model_dump(mode="json", by_alias=True)
    document["booster"] = document.pop("booster")  # last, so that the file's head is readable
    return json.dumps({"checksum": checksum(document), **document}, indent=1).encode() + b"\n"


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise LifebeltError(
            f"There is no model file at {path}. Run `lifebelt train` to make one, "
            "or give the path of another."
        ) from None
    except OSError as error:
        raise LifebeltError(f"Cannot read the model file {path}: {error.strerror}.") from error


def library_of(data: bytes) -> str | None:
    """The library whose own model file starts so, if any."""
    return next((name for name, start in _OTHER_LIBRARIES.items() if start.match(data)), None)


def parse(data: bytes, path: Path) -> tuple[str, ModelFile]:
    """The model's id and the file's verified contents, which are not yet migrated."""
    if library := library_of(data):
        raise LifebeltError(
            f"{path} is {library}'s own model file. Make a Lifebelt model of it first: run "
            "`lifebelt import` on it and a sample of its rows, or call "
            f"`lifebelt.from_{library.lower()}`."
        )
    try:
        document = json.loads(data)
        if not isinstance(document, dict) or type(document.get("format")) is not int:
            raise damaged(path, "it has no format number, so it is no Lifebelt model")
        if document["format"] > FORMAT:
            raise LifebeltError(
                f"The model file {path} has format {document['format']}, which is newer than this "
                f"Lifebelt reads ({FORMAT}). Upgrade Lifebelt."
            )
        if document["format"] < 1 or document.get("checksum") != checksum(document):
            raise damaged(path, "its checksum does not match its contents")
        return document["checksum"][:_ID_DIGITS], ModelFile.model_validate(document)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise damaged(path, f"its {place} is missing or wrong") from error
    except (ValueError, RecursionError) as error:
        raise damaged(path, "it is not complete, valid JSON") from error


def damaged(path: Path, reason: str) -> LifebeltError:
    return LifebeltError(
        f"The model file {path} is damaged: {reason}. Restore it, or run `lifebelt train` again."
    )
