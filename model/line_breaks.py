"""Where a name such as `days_sinceLastOrder` may be broken across lines: between its words."""

import re

_BETWEEN_WORDS = re.compile(
    r"(?<=\s)(?=\S)|(?<=[_/])(?=[^\W_])|(?<=[a-z])(?=[A-Z])"
    r"|(?<=\w[.-])(?=[^\W\d])"  # before a letter only, so that numbers and dates stay whole
)


def pieces(text: str, longest: int) -> list[str]:
    """Its words, which join to give `text`. Only a word of over `longest` characters is cut."""
    words = _BETWEEN_WORDS.split(text)
    return [word[at : at + longest] for word in words for at in range(0, len(word), longest)]


def wrap(text: str, width: int) -> list[str]:
    lines = [""]
    for piece in pieces(text, width):
        if len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]
