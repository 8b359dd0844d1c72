"""A Dask client whose every wait ends, with a plain error, if a worker or the scheduler is lost."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from typing import Any, TypeAlias, TypeVar
from weakref import WeakSet

import distributed

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.wording import excerpt, listing

Result = TypeVar("Result")
Remote: TypeAlias = Any  # a Dask future: a value that stays on a worker

CONNECT_SECONDS = 10
_ANSWER_SECONDS = 30  # for the scheduler to answer, and for a first worker to join
_CHECK_SECONDS = 1


class Cluster:
    """The workers that a client had when training began."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self._started: WeakSet[Remote] = WeakSet()  # weak, so that Dask can free what is done with
        self.workers = self._present_workers()
        if not self.workers:
            with suppress(TimeoutError):
                client.wait_for_workers(1, _ANSWER_SECONDS)
            self.workers = self._present_workers()
        if not self.workers:
            raise LifebeltError(f"No Dask worker joined within {_ANSWER_SECONDS} s. Start some.")

    def submit(
        self, function: Callable[..., Any], *arguments: Any, on: str | None = None
    ) -> Remote:
        return self.track(self.client.submit(function, *arguments, workers=on, pure=False))

    def track(self, remote: Remote) -> Remote:
        self._started.add(remote)
        return remote

    def map(self, function: Callable[..., Any], parts: Iterable[Remote], *shared: Any) -> list[Any]:
        return [self.submit(function, part, *shared) for part in parts]

    def gather(self, remote: Remote) -> Any:
        return self.wait_for(lambda: self.client.gather(remote))

    def wait_for(self, call: Callable[[], Result]) -> Result:
        """Dask would wait for ever for a lost worker's task, so `call` runs in a watched thread."""
        outcome: futures.Future[Result] = futures.Future()

        def run() -> None:
            try:
                with self.client.as_current():
                    outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        while not futures.wait([outcome], _CHECK_SECONDS).done:
            self._check_workers()
        error = outcome.exception()
        if error is None or isinstance(error, LifebeltError):
            return outcome.result()
        self._check_workers()  # a lost one is the likeliest cause
        raise LifebeltError(f"Training failed on Dask: {type(error).__name__}: {error}") from error

    def check_versions(self) -> None:
        found = self.wait_for(lambda: self.client.run(version, "lifebelt", on_error="return"))
        ours = version("lifebelt")
        if others := [worker for worker in found if found[worker] != ours]:
            raise LifebeltError(f"Install Lifebelt {ours} on the Dask workers {listing(others)}.")

    def release(self) -> None:
        """Lets Dask drop this training's tasks and their results."""
        # Not `client.cancel`: at a dependent task that has no future, the scheduler fails an
        # assertion and drops the client, with all else that the user keeps on the cluster.
        for remote in list(self._started):
            remote.release()

    def _present_workers(self) -> list[str]:
        try:
            return sorted(self.client.nthreads(callback_timeout=_ANSWER_SECONDS))
        except Exception as error:  # a closed client fails in several ways
            raise LifebeltError(
                "The Dask scheduler stopped answering, so training ended."
            ) from error

    def _check_workers(self) -> None:
        if lost := sorted(set(self.workers).difference(self._present_workers())):
            raise LifebeltError(
                f"The Dask worker {lost[0]} was lost, so training ended. Its log may show that it "
                "ran out of memory. Restart the other workers, which may still be waiting for it."
            )


class TrackedClient:
    """The cluster's client for a library, whose tasks can then be released with ours."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def submit(self, *arguments: Any, **options: Any) -> Remote:
        return self._cluster.track(self._cluster.client.submit(*arguments, **options))

    def compute(self, tasks: list[Any]) -> list[Remote]:
        return list(map(self._cluster.track, self._cluster.client.compute(tasks)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cluster.client, name)


@contextmanager
def connect(address: str | None) -> Iterator[Cluster]:
    """With no address, to the current client's cluster."""
    with ExitStack() as stack:
        cluster = Cluster(_current() if address is None else stack.enter_context(_open(address)))
        try:
            cluster.check_versions()
            yield cluster
        except BaseException:
            with suppress(Exception):  # the client may be closed
                cluster.release()
            raise


def _current() -> Any:
    try:
        return distributed.default_client()
    except ValueError:
        raise LifebeltError(
            "A Dask frame is trained on a cluster, and there is no current client. "
            "Make a `dask.distributed.Client` first, or give `scheduler`."
        ) from None


@contextmanager
def _open(address: str) -> Iterator[Any]:
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise LifebeltError(
            f"No Dask scheduler answered at {address} within {CONNECT_SECONDS} s. "
            "Check the address, and that the scheduler is running."
        ) from error
    except (ValueError, TypeError, RuntimeError) as error:
        rule = f"takes an address such as tcp://HOST:8786; got {excerpt(address)} ({error})"
        raise OptionError("scheduler", rule) from error
    try:
        yield client
    finally:
        with suppress(TimeoutError):
            client.close(CONNECT_SECONDS)
