"""Writing a file so that it is either complete or untouched, and never over an input."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.file import library_of

_FIRST_BYTE = {".json": b"{", ".html": b"<"}
_START_BYTES = 1024


def check_distinct(
    outputs: Mapping[str, object], inputs: Mapping[str, object], **endings: str
) -> None:
    """Refuses an output on or inside an input, two outputs to one file, or a foreign file.

    `outputs` is keyed by option, and `inputs` by what a message calls each. A value that is no
    path, such as None or a DataFrame, is skipped. `endings` gives the format that an option writes.
    """
    taken: dict[object, str] = {}  # by identity: why nothing may be written there
    for role, path in _paths(inputs):
        if os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises if access is denied)
            # The files in it may be links, which an output could reach by another path.
            members = map(_identity, [path, *path.glob("*")])
            taken |= dict.fromkeys(members, f"is inside {role}, a folder that is read")
        else:
            rule = f"is the same file as {role}, which would be overwritten"
            taken[_identity("/dev/stdin" if path == Path("-") else path)] = rule
    for option, path in _paths(outputs):
        for place in map(_identity, [path, *Path(os.path.realpath(path)).parents]):
            if place and place in taken:
                raise OptionError(option, f"{taken[place]}. Write somewhere else")
        taken[_identity(path)] = "is the same file as another output"
        _check_replaceable(option, path, endings.get(option))


def _check_replaceable(option: str, path: Path, ending: str | None) -> None:
    """A file with another ending, such as crm.db, is replaced only if it is in our format.

    Another library's model, which is often called model.json too, is never replaced.
    """
    with suppress(OSError):  # writing reports it
        if _is_stream(path):
            return
        with path.open("rb") as file:
            start = file.read(_START_BYTES)
        if library := library_of(start):
            raise OptionError(option, f"would replace a model of {library}'s. Write somewhere else")
        if ending is None or path.suffix.lower() in ("", ending):
            return
        if start[:1] not in (b"", _FIRST_BYTE[ending]):
            raise OptionError(option, f"would replace a file of another format; end it in {ending}")


def _paths(given: Mapping[str, object]) -> Iterator[tuple[str, Path]]:
    return ((key, Path(each)) for key, each in given.items() if isinstance(each, str | os.PathLike))


def _identity(path: str | Path) -> object:
    """A key that is equal for two paths to one file or folder. None for a pipe or a device."""
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if is_stored else None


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
