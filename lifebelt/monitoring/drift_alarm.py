"""Which drift still calls for action. An alarm stands until later rows show that it is over."""

from collections.abc import Mapping
from dataclasses import dataclass

from lifebelt.model.drift.judging import judge, steady
from lifebelt.model.drift.result import Drift, Watched
from lifebelt.model.drift.tally import Tally


@dataclass(frozen=True)
class Alarm:
    drift: Drift  # of the latest rows that raise it
    tally: Tally  # of the same
    start: float  # of those rows' period
    is_pooled: bool  # whether they also include every later period
    began: float


def standing_alarm(tallies: Mapping[float, Tally], periods: Mapping[float, Drift]) -> Alarm | None:
    """Each period is also pooled with all later ones, since short ones show little alone."""
    pooled: Tally | None = None
    recovered: set[Watched] = set()
    for start in sorted(periods, reverse=True):
        own, pooled = periods[start], pooled or Tally(tallies[start].predictor)
        pooled.merge(tallies[start])
        drift = own if own.alarms - recovered else judge(pooled)
        if standing := drift.alarms - recovered:
            began = _first_period(standing, start, tallies, periods)
            return Alarm(
                drift, tallies[start] if drift is own else pooled, start, drift is not own, began
            )
        recovered |= steady(pooled)
    return None


def _first_period(
    alarms: set[Watched],
    last: float,
    tallies: Mapping[float, Tally],
    periods: Mapping[float, Drift],
) -> float:
    """The earliest period that shows the change, since the last that shows its absence."""
    began = last
    for start in sorted((each for each in periods if each < last), reverse=True):
        if alarms & periods[start].alarms:
            began = start
        elif alarms <= steady(tallies[start]):
            break
    return began
