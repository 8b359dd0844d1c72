"""Log lines, as text or JSON. They never hold a record's values."""

import logging
import traceback
from datetime import UTC, datetime
from typing import Any

from lifebelt.model.json_text import to_json


class Formatter(logging.Formatter):
    """Shows the `fields` that a call passes in `extra`."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message, fields = record.getMessage().strip(), getattr(record, "fields", {})
        if record.exc_info and record.exc_info[0]:
            # The exception's own message may quote a record, so it is left out.
            kind, _, frames = record.exc_info
            message += f": {kind.__name__}\n{''.join(traceback.format_tb(frames)).rstrip()}"
        if self._as_json:
            line = {"time": time, "level": record.levelname.lower(), "message": message, **fields}
            return to_json(line).decode()
        pairs = "".join([f" {name}={value}" for name, value in fields.items()])
        return f"{time} {record.levelname} {message}{pairs}"


def log_config(as_json: bool) -> dict[str, Any]:
    """For `logging.config.dictConfig`, which uvicorn calls in every process."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"lines": {"()": Formatter, "as_json": as_json}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "lines"}},
        "loggers": {
            name: {"handlers": ["stderr"], "level": "INFO", "propagate": False}
            for name in ("lifebelt", "uvicorn")
        },
    }
