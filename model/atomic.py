"""Writing a file so that it is either complete or untouched."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lifebelt.model.errors import LifebeltError, OptionError


def check_distinct(outputs: Mapping[str, object], inputs: Mapping[str, object]) -> None:
    """Refuses to write over an input, or two outputs to one file. `outputs` is keyed by option."""
    taken = {
        os.path.realpath(path): role
        for role, path in inputs.items()
        if isinstance(path, str | os.PathLike)
    }
    for option, path in outputs.items():
        if isinstance(path, str | os.PathLike):
            if role := taken.get(os.path.realpath(path)):
                raise OptionError(option, f"is the same file as {role}, which would be overwritten")
            taken[os.path.realpath(path)] = "another output"


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yields a temporary file, which replaces `path` if the block ends without an error."""
    if path.is_dir():
        raise LifebeltError(f"Cannot write {path}: it is a folder. Name a file.")
    if path.exists() and not path.is_file():
        # A device or pipe, such as /dev/stdout, must be written to and not replaced.
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    temporary = target.with_name(f".lifebelt-{secrets.token_hex(6)}.tmp")
    try:
        with temporary.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise LifebeltError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if temporary.exists():
            temporary.unlink()
