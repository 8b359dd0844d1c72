"""The training settings that a prediction log keeps for the models that served it."""

import gzip
import json
import zlib
from collections import deque
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.model.settings import SUFFIX, TrainingSettings
from lifebelt.tables.reading.prediction_log import log_files, starts_like_a_log


def served_settings(data: Path, reporter: Reporter) -> TrainingSettings | None:
    """Those of the model that scored the log's last record. None if `data` is no log."""
    folder, parts = (data, log_files(data)) if data.is_dir() else (data.parent, [data])
    if not (last := max(filter(None, map(_last_answer, parts)), default=None)):
        return None
    _, model = last
    path = folder / f"{model}{SUFFIX}"
    try:
        return TrainingSettings.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        reporter.note(
            f"{data} does not keep the settings of model {model}, which served it, so only "
            f"{reporter.option('like')} can tell which columns it left out."
        )
        return None
    except (OSError, ValidationError):
        raise LifebeltError(
            f"Cannot read the settings in {path}. Restore that file, or remove it and give "
            f"the model with {reporter.option('like')}."
        ) from None


def _last_answer(part: Path) -> tuple[str, str] | None:
    """Its time and its model. A damaged part is left for the log's reader to report."""
    if not part.is_file():  # a pipe can be read only once
        return None
    with (
        suppress(OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, RecursionError),
        gzip.open(part) if part.suffix == ".gz" else part.open("rb") as stream,
    ):
        if starts_like_a_log(stream.read(1024)):
            stream.seek(0)
            whole = [line for line in deque(stream, 2) if line.endswith(b"\n")]
            line = json.loads(whole[-1])
            if str(line["model"]).isalnum():
                return line["time"], line["model"]
    return None
