"""Admission control: keeps large work off the event loop, and bounds a worker's backlog."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from enum import Enum, auto
from functools import partial
from traceback import clear_frames
from typing import TypeVar

from lifebelt.model.options import Options
from lifebelt.model.predictor import Predictor
from lifebelt.service.http.replies import RETRY_SOON, SMALL_BODY, Refusal, Reply
from lifebelt.service.settings import Settings

T = TypeVar("T")

# A batch within these limits takes a few milliseconds, so it runs on the event loop. Handing it
# to a thread would take about 50% longer.
QUICK_BODY = 2**17  # bytes
_QUICK_RECORDS = 1024
_QUICK_CONTRIBUTIONS = 2**17  # records times trees
_QUICK_VALUES = 2**14  # records times features, each of which may need a warning

# With a larger model, even one record takes about a millisecond. It then runs in a thread, since
# many such records on the event loop would delay /health.
_QUICK_FEATURES = 200
_QUICK_TREES = 1600

# Among several models, each may hold this many times what is still free (a dynamic threshold).
# So one model can take three quarters of a limit, and there is room left for the next.
_SHARE_OF_FREE = 3

_SHAP_EXPLANATIONS = frozenset(("features", "reasons"))
_SLOW_EXPLANATIONS = frozenset(("paths", "changes"))


class Lane(Enum):
    """Where work runs. The last five have a thread each, so slow work delays only its own kind."""

    RECORD = auto()  # on the event loop, at once
    SMALL_BATCH = auto()  # on the event loop, one batch per iteration
    LARGE_MODEL_RECORD = auto()
    BATCH = auto()
    EXPLAINED_BATCH = auto()
    EXPLAINED_RECORD = auto()
    REPORT = auto()  # documents that grow with the model, such as its drift


_NEVER_REFUSED = (Lane.LARGE_MODEL_RECORD, Lane.EXPLAINED_RECORD, Lane.REPORT)


def choose_lane(body_size: int, records: int, predictor: Predictor, options: Options) -> Lane:
    is_single = records <= 1 and body_size <= SMALL_BODY
    has_slow_shap = options.explain & _SHAP_EXPLANATIONS and not (
        is_single and predictor.shap.is_quick
    )
    if has_slow_shap or options.explain & _SLOW_EXPLANATIONS:
        return Lane.EXPLAINED_RECORD if is_single else Lane.EXPLAINED_BATCH
    features, trees = len(predictor.schema.features), predictor.scorer.trees
    if features > _QUICK_FEATURES or trees > _QUICK_TREES:
        return Lane.LARGE_MODEL_RECORD if is_single else Lane.BATCH
    if is_single:
        return Lane.RECORD
    is_quick = (
        body_size <= QUICK_BODY
        and records <= _QUICK_RECORDS
        and records * trees <= _QUICK_CONTRIBUTIONS
        and records * features <= _QUICK_VALUES
    )
    return Lane.SMALL_BATCH if is_quick else Lane.BATCH


def _busy() -> Refusal:
    message = "the service is busy with other large requests; try again shortly"
    return Refusal.of(503, "busy", message, headers=RETRY_SOON)


class Share:
    """What one of several models holds of the worker's capacity."""

    def __init__(self) -> None:
        self.bytes = 0
        self.batches = 0
        # A model has one job at a time in each lane's queue, so the models take turns.
        self.turns: dict[Lane, asyncio.Lock] = defaultdict(asyncio.Lock)


class Capacity:
    """One worker's threads, and the bytes and batches that it holds."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.bytes = 0  # of large bodies received, and of their replies until they are sent
        self._batches = 0  # running or queued
        self._threads = {lane: ThreadPoolExecutor(1, lane.name) for lane in Lane}  # start lazily
        self._turn = asyncio.Lock()

    async def yield_to_loop(self) -> None:
        """Lets only one caller continue in each iteration of the event loop.

        The loop accepts one new connection per iteration. Short iterations therefore keep single
        records and health checks fast under heavy load.
        """
        async with self._turn:
            await asyncio.sleep(0)

    async def run(self, lane: Lane, work: Callable[[], T], share: Share | None = None) -> T:
        if lane is Lane.SMALL_BATCH or lane in _NEVER_REFUSED:
            return await self._in_turn(lane, work, share)
        free = self.settings.max_batches - self._batches
        if free <= 0 or (share and share.batches >= _SHARE_OF_FREE * free):
            raise _busy()
        self._count_batch(share, 1)
        try:
            return await self._in_turn(lane, work, share)
        finally:
            self._count_batch(share, -1)

    async def _in_turn(self, lane: Lane, work: Callable[[], T], share: Share | None) -> T:
        async with share.turns[lane] if share else nullcontext():
            if lane is Lane.SMALL_BATCH:
                await self.yield_to_loop()
                return work()
            return await asyncio.wrap_future(self._threads[lane].submit(work))

    def _count_batch(self, share: Share | None, change: int) -> None:
        self._batches += change
        if share:
            share.batches += change


class Reservation:
    """One request's part of the capacity, given back when its `with` block ends."""

    __slots__ = ("_bytes", "_capacity", "_share")

    def __init__(self, capacity: Capacity, share: Share | None) -> None:
        """`share` is its model's, or None if that has the worker to itself."""
        self._capacity = capacity
        self._share = share
        self._bytes = 0

    def __enter__(self) -> "Reservation":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bytes:
            self._add(-self._bytes)

    async def hold(self, total: int) -> None:
        """Reserves room for `total` bytes in all, or refuses the request."""
        if not self._has_room(total):
            raise _busy()
        self._add(total - self._bytes)
        await self._capacity.yield_to_loop()

    async def run(self, lane: Lane, work: Callable[[], Reply]) -> Reply:
        """Runs `work`, and reserves room for its reply."""
        if lane is Lane.RECORD:
            return work()
        reply = await self._capacity.run(lane, partial(self._if_room, lane, work), self._share)
        self._add(len(reply.body))
        return reply

    def _if_room(self, lane: Lane, work: Callable[[], Reply]) -> Reply:
        # While this work was queued, replies to slow clients may have used up the memory.
        if lane not in _NEVER_REFUSED and not self._has_room(0):
            raise _busy()
        try:
            return work()
        except Refusal as refusal:
            # Its traceback and its cause would keep the whole parsed body in memory.
            clear_frames(refusal.__traceback__)
            refusal.__context__ = None
            raise

    def _has_room(self, size: int) -> bool:
        """Whether this request may hold `size` bytes. If it is alone, it may hold any."""
        others = self._capacity.bytes - self._bytes
        free = self._capacity.settings.max_pending_bytes - others - size
        same_model = self._share.bytes - self._bytes if self._share else 0
        return not others or same_model <= _SHARE_OF_FREE * free

    def _add(self, size: int) -> None:
        self._bytes += size
        self._capacity.bytes += size
        if self._share:
            self._share.bytes += size
