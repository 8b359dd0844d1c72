"""The words in a text, in any script."""

import re

from lifebelt.model.records.names import normalise

LONGEST_TEXT = 10_000  # characters; only so many are read

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, Japanese and Chinese. Korean
# is here too, since it joins particles to its words.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3\uff66-\uff9f"
)
# Python's \w leaves out accents and vowel signs, which would cut Hindi or Arabic words apart.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_PLAIN_WORD = re.compile(r"\w{1,40}")
_PIECE = re.compile(
    rf"([{UNSPACED}]{{1,100}})|((?:(?![{UNSPACED}])[\w{_MARKS}]){{1,40}}|[{_EMOJI}])"
)


def words_in(text: str) -> list[str]:
    """Each word once, in lower case. A script without spaces gives its letters and their pairs."""
    text = text[:LONGEST_TEXT]
    if text.isascii():
        return list(dict.fromkeys(_PLAIN_WORD.findall(text.lower())))
    words: list[str] = []
    for unspaced, word in _PIECE.findall(text):
        if word:
            words.append(normalise(word).casefold())
        else:
            letters = normalise(unspaced)
            words += [*letters, *map(str.__add__, letters, letters[1:])]
    return list(dict.fromkeys(words))
