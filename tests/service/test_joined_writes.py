import asyncio
from unittest.mock import Mock, call

import pytest

from lifebelt.service.http.joined_writes import JoinedWrites

LARGE = b"x" * 100_000


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([b"head", b"body", b"more"], [call.write(b"headbody"), call.write(b"more")]),
        ([b"head", LARGE], [call.write(b"head"), call.write(LARGE)]),
        ([b"head"], [call.write(b"head")]),  # as for HEAD, or "100 Continue"
        ([b"head", "close"], [call.write(b"head"), call.close()]),
    ],
)
def test_every_byte_is_sent_in_order(steps, expected):
    transport = Mock(is_closing=lambda: False)

    async def send():
        joined = JoinedWrites(transport, asyncio.get_running_loop())
        for step in steps:
            joined.close() if step == "close" else joined.write(step)
        await asyncio.sleep(0)

    asyncio.run(send())
    assert transport.mock_calls == expected
