"""Decompresses a body as it arrives."""

import zlib

from lifebelt.service.http.refusal import Refusal

ENCODINGS = (b"gzip", b"x-gzip", b"deflate")

_GZIP_OR_DEFLATE = zlib.MAX_WBITS | 32  # makes zlib detect which of the two it is
_MOST_MEMBERS = 1000  # concatenated gzip streams; the size limit does not stop empty ones


class Inflater:
    def __init__(self) -> None:
        self._member = zlib.decompressobj(_GZIP_OR_DEFLATE)
        self._members = 1

    def inflate(self, data: bytes, most: int) -> bytes:
        """The next part of the body, cut short at `most` bytes."""
        inflated = bytearray()
        while data and len(inflated) < most:
            if self._member.eof:
                self._begin_member()
            try:
                inflated += self._member.decompress(data, most - len(inflated))
            except zlib.error:
                raise _broken() from None
            data = self._member.unused_data
        return bytes(inflated)

    def check_ended(self) -> None:
        if not self._member.eof:
            raise _broken()

    def _begin_member(self) -> None:
        self._member = zlib.decompressobj(_GZIP_OR_DEFLATE)
        self._members += 1
        if self._members > _MOST_MEMBERS:
            message = f"the body has over {_MOST_MEMBERS:,} gzip members; compress it as one"
            raise Refusal.of(400, "encoding", message)


def _broken() -> Refusal:
    return Refusal.of(400, "encoding", "the body is not a complete stream of its Content-Encoding")
