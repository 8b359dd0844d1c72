"""The model file: one versioned, checksummed JSON document. See docs/model-file.md."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from lifebelt.model.errors import LifebeltError
from lifebelt.model.schema import Frozen, Schema, Value

FORMAT = 2
_ID_DIGITS = 12  # of the checksum


class Confusion(Frozen):
    tn: int
    fp: int
    fn: int
    tp: int


class Metrics(Frozen):
    """How well probabilities match the outcomes of rows that they were not fitted on."""

    rows: int
    confusion: Confusion
    weighted_f1: float
    auc: float | None = Field(description="Null when the rows hold one outcome only.")
    log_loss: float
    brier: float
    mean_probability: float
    observed_rate: float


# The metrics that summaries show, with their titles.
HEADLINE = {
    "log_loss": "Log-loss",
    "auc": "AUC",
    "weighted_f1": "Weighted F1",
    "brier": "Brier score",
}


class Provenance(Frozen):
    rows: int
    positives: int
    data_sha256: str = Field(description="Of the encoded rows and labels, however they were saved.")
    seed: int
    tuned: bool
    validation: str = Field(description="How the metrics were measured.")
    parameters: dict[str, Value]
    versions: dict[str, str]


class ModelFile(Frozen):
    name: str
    beta: float = Field(gt=0)
    base_log_odds: float
    booster: str
    record_schema: Schema = Field(alias="schema")
    metrics: Metrics
    baseline_metrics: Metrics
    provenance: Provenance


def checksum(document: dict[str, Any]) -> str:
    covered = {key: value for key, value in document.items() if key != "checksum"}
    text = json.dumps(covered, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def dump(contents: ModelFile) -> bytes:
    document = {"format": FORMAT, **contents.model_dump(mode="json", by_alias=True)}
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


def parse(data: bytes, path: Path) -> tuple[str, ModelFile]:
    """The model's id and the file's verified contents."""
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
