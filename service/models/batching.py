"""Dynamic batching: single records that arrive together are scored as one batch."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from lifebelt.service.http.replies import Reply

MIN_BATCH_SIZE = 6  # records; fewer are faster to score one by one

AnswerAll = Callable[[Sequence[Any]], Sequence[Reply] | None]


class DynamicBatcher:
    """Groups the items submitted in one iteration of the event loop. It never waits for more."""

    def __init__(self) -> None:
        self._groups: dict[Hashable, list[tuple[Any, asyncio.Future[Reply | None]]]]
        self._groups = defaultdict(list)

    def submit(
        self, key: Hashable, item: Any, answer_all: AnswerAll
    ) -> asyncio.Future[Reply | None]:
        """Groups items by `key`. Gives the item's reply, or None if the caller must score it."""
        loop = asyncio.get_running_loop()
        if key not in self._groups:
            loop.call_soon(self._answer, key, answer_all)
        future: asyncio.Future[Reply | None] = loop.create_future()
        self._groups[key].append((item, future))
        return future

    def _answer(self, key: Hashable, answer_all: AnswerAll) -> None:
        items, futures = zip(*self._groups.pop(key), strict=True)
        replies = None
        try:
            if len(items) >= MIN_BATCH_SIZE:
                replies = answer_all(items)
        finally:
            # If the batch failed, each is scored alone, so one bad record fails no other.
            for place, future in enumerate(futures):
                if not future.cancelled():
                    future.set_result(replies[place] if replies else None)
