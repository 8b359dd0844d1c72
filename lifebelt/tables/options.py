"""The options of every command and call that reads a table. Their flags are made from these."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator

from lifebelt.arguments import Flag, OptionSet, must
from lifebelt.model.records.numbers import COMMA, POINT

_MARKS_BY_NAME = {"point": POINT, "dot": POINT, "comma": COMMA}


def _check_encoding(name: str) -> str:
    """Python also has codecs that are no character sets, such as base64 and unicode_escape."""
    try:
        "text".encode(name, "surrogateescape")
    except LookupError:
        raise ValueError("not a text encoding") from None
    if codecs.lookup(name).name.endswith(("escape", "punycode")):
        raise ValueError("not a character set")
    return name


class ReadingOptions(OptionSet):
    decimal: Annotated[
        Literal[".", ","] | None,
        BeforeValidator(lambda given: _MARKS_BY_NAME.get(given, given)),
        must("be the decimal mark: . or , (or point or comma)"),
        Flag("MARK", "DATA's decimal mark, if unclear: . or ,"),
    ] = None
    dates: Annotated[
        Literal["dmy", "mdy"] | None,
        must("be dmy (day first) or mdy (month first)"),
        Flag("dmy|mdy", "The order in dates such as 01/02/2024, if unclear."),
    ] = None
    encoding: Annotated[
        Annotated[str, AfterValidator(_check_encoding)] | None,
        must("name a text encoding, such as cp1251, gbk or shift_jis"),
        Flag("NAME", "A text file's encoding, if not Unicode or Windows-1252."),
    ] = None
