"""Writing a file so that it is either complete or untouched."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lifebelt.model.errors import LifebeltError, OptionError


def check_distinct(outputs: Mapping[str, object], inputs: Mapping[str, object]) -> None:
    """Refuses to write over an input, or two outputs to one file. `outputs` is keyed by option."""
    taken = {_identity(path): role for role, path in inputs.items()}
    for role, path in inputs.items():
        if isinstance(path, str | os.PathLike):  # a prediction log is a folder of such files
            taken |= {_identity(each): f"a part of {role}" for each in Path(path).glob("*.jsonl*")}
    for option, path in outputs.items():
        identity = _identity(path)
        if identity and identity in taken:
            rule = f"is the same file as {taken[identity]}, which would be overwritten"
            raise OptionError(option, rule)
        taken[identity] = "another output"


def _identity(path: object) -> object:
    """A key that is equal for two paths to one file. None for a pipe, a device or a non-path."""
    if not isinstance(path, str | os.PathLike):
        return None
    try:
        status = Path("/dev/stdin" if path == "-" else path).stat()
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _is_stream(path: Path) -> bool:
    """Whether `path` is a device, a pipe, or a file that the shell has opened for us."""
    if not path.exists():
        return False
    names_a_descriptor = path.parent.resolve() == Path("/dev/fd").resolve()
    redirected = (_identity("/dev/stdout"), _identity("/dev/stderr"))
    return not path.is_file() or names_a_descriptor or _identity(path) in redirected


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yields a temporary file, which replaces `path` if the block ends without an error."""
    if path.is_dir():
        raise LifebeltError(f"Cannot write {path}: it is a folder. Name a file.")
    if _is_stream(path):
        # Append, because `--out /dev/stdout >> all.csv` must keep what the file already holds.
        with path.open("ab") as stream:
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
