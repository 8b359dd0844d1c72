"""A model's results for each segment of the rows: a column's values, or its quintiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lifebelt.model.kinds.feature import Feature
from lifebelt.model.values import Floats, Frozen
from lifebelt.model.wording import figure, percent, told_apart
from lifebelt.training.measuring.metrics import Scores

MISSING, POOLED = "(missing)", "(other)"
FEWEST_JUDGED = 30  # rows
_FEWEST_ALONE = 10  # rows; rarer values are pooled
_MOST_SEGMENTS = 20  # for a column, besides the pool and the missing values
FOUR_FIFTHS = 0.8  # the least ratio of two segments' favourable rates
_FEW_NUMBERS = 10  # a column with no more distinct numbers or dates than this goes by value

_OTHER_TITLES = (
    "Observed rate",
    "Mean probability",
    "Precision",
    "Recall",
    "False positive rate",
    "AUC",
    "Log-loss",
)


@dataclass(frozen=True)
class Segmentation:
    """Each row's segment, as a position in `names`. A missing value has -1."""

    names: Sequence[str]
    places: NDArray[np.intp]


class Segment(Frozen):
    """A figure is None where it is undefined, as precision is when no row is flagged."""

    value: str
    rows: int
    observed_rate: float
    mean_probability: float
    flag_rate: float
    flag_rate_ratio: float | None  # to the highest of the segments that are not too small
    precision: float | None
    recall: float | None
    false_positive_rate: float | None
    auc: float | None
    log_loss: float
    too_small: bool
    effective_rows: float = Field(exclude=True)

    def cells(self) -> dict[str, str]:
        """Its figures as text, by the titles of their columns in the terminal and on a page."""
        shares = (
            self.observed_rate,
            self.mean_probability,
            self.precision,
            self.recall,
            self.false_positive_rate,
        )
        others = ["n/a" if share is None else percent(share) for share in shares]
        others += [figure(self.auc), figure(self.log_loss)]
        return self._first_cells() | dict(zip(_OTHER_TITLES, others, strict=True))

    def cells_under(self, titles: Sequence[str]) -> list[str]:
        return list(map(self.cells().__getitem__, titles))

    @property
    def rate(self) -> float:
        """The one by which segments are compared."""
        return self.flag_rate

    def _first_cells(self) -> dict[str, str]:
        mark = " (too small)" if self.too_small else ""
        return {"Rows": f"{self.rows:,}{mark}", "Flagged": percent(self.flag_rate)}


class JudgedSegment(Segment):
    """With a favourable outcome, whose rate the four-fifths rule is about."""

    favourable: str = Field(exclude=True)
    favourable_rate: float
    favourable_rate_ratio: float | None  # as `flag_rate_ratio`
    observed_favourable_rate: float = Field(exclude=True)

    @property
    def rate(self) -> float:
        return self.favourable_rate

    def _first_cells(self) -> dict[str, str]:
        ratio = "too small" if self.too_small else ratio_in_words(self.favourable_rate_ratio)
        rate = percent(self.favourable_rate)
        return {"Rows": f"{self.rows:,}", "Favourable": rate, "Ratio": ratio}


Segments = Mapping[str, Sequence[Segment]]  # by column


def segment_codes(feature: Feature, codes: Floats) -> Segmentation:
    """Categories and a few distinct numbers go by value. Other numbers go by quintile."""
    is_present = ~np.isnan(codes)
    present = codes[is_present]
    distinct, found = np.unique(present, return_inverse=True)
    if feature.inputs()[0].categories or len(distinct) <= _FEW_NUMBERS:
        names = [feature.value_in_words(code) for code in distinct.tolist()]
    else:
        found = _quintiles(present)
        names = _range_names(feature, [present[found == each] for each in range(found.max() + 1)])
    places = np.full(len(codes), -1)
    places[is_present] = found
    return Segmentation(names, places)


def _quintiles(numbers: Floats) -> NDArray[np.intp]:
    """Equal numbers stay together, so there may be fewer than five parts."""
    edges = np.quantile(numbers, (0.2, 0.4, 0.6, 0.8), method="lower")
    # A number that fills a whole fifth, as 0 often does, is also cut off from those below it.
    dominant = edges[1:][edges[1:] == edges[:-1]]
    edges = np.union1d(edges, np.nextafter(dominant, -np.inf))
    return np.unique(edges.searchsorted(numbers), return_inverse=True)[1]


def _range_names(feature: Feature, parts: Sequence[Floats]) -> list[str]:
    """Such as "18 to 25", with as few decimals, from two, as keep the ends apart."""
    ends = [float(end) for part in parts for end in (part.min(), part.max())]
    roundings = ([round(end, decimals) for end in ends] for decimals in range(2, 16))
    short = next((each for each in roundings if len(set(each)) == len(set(ends))), ends)
    words = [feature.value_in_words(end + 0.0) for end in short]  # adding 0.0 turns -0 into 0
    pairs = zip(words[::2], words[1::2], strict=True)
    return [low if low == high else f"{low} to {high}" for low, high in pairs]


def measure_segments(
    scores: Scores, segmentation: Segmentation, favourable: str | None
) -> Sequence[Segment]:
    parts = [(name, scores.take(rows)) for name, rows in _pooled(segmentation) if rows.any()]
    rates = [_flag_rate(part) for _, part in parts if effective_rows(part.weights) >= FEWEST_JUDGED]
    segments = [_measure(name, part, max(rates, default=0)) for name, part in parts]
    if favourable is None:
        return segments
    return _judged(segments, favourable, favourable == scores.data.schema.positive)


def _judged(segments: Sequence[Segment], favourable: str, is_positive: bool) -> list[JudgedSegment]:
    def share(of_positives: float) -> float:
        return of_positives if is_positive else 1 - of_positives

    highest = max((share(each.flag_rate) for each in segments if not each.too_small), default=0)
    return [
        JudgedSegment(
            **dict(each),
            favourable=favourable,
            favourable_rate=share(each.flag_rate),
            # Rounded, or 60% over 75% would come to just under 0.8.
            favourable_rate_ratio=round(share(each.flag_rate) / highest, 12) if highest else None,
            observed_favourable_rate=share(each.observed_rate),
        )
        for each in segments
    ]


def _pooled(segmentation: Segmentation) -> list[tuple[str, NDArray[np.bool_]]]:
    """Each segment's name and rows, with the rare values as one."""
    counts = np.bincount(segmentation.places + 1, minlength=len(segmentation.names) + 1)[1:]
    commonest = np.argsort(-counts, kind="stable")[:_MOST_SEGMENTS]
    kept = np.sort(commonest[counts[commonest] >= _FEWEST_ALONE])
    if len(kept) == len(counts) - 1:  # a pool of one value would only hide its name
        kept = np.arange(len(counts))
    return [
        *((segmentation.names[place], segmentation.places == place) for place in kept),
        (POOLED, ~np.isin(segmentation.places, [-1, *kept])),
        (MISSING, segmentation.places == -1),
    ]


def _flag_rate(part: Scores) -> float:
    return float(np.average(part.flagged, weights=part.weights))


def effective_rows(weights: Floats) -> float:
    """Kish's effective sample size: unequal weights make rows worth fewer."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _measure(name: str, part: Scores, highest_rate: float) -> Segment:
    metrics, flag_rate = part.metrics(), _flag_rate(part)
    counts = metrics.confusion
    return Segment(
        value=name,
        rows=metrics.rows,
        observed_rate=metrics.observed_rate,
        mean_probability=metrics.mean_probability,
        flag_rate=flag_rate,
        flag_rate_ratio=_ratio(flag_rate, highest_rate),
        precision=_ratio(counts.tp, counts.tp + counts.fp),
        recall=_ratio(counts.tp, counts.tp + counts.fn),
        false_positive_rate=_ratio(counts.fp, counts.fp + counts.tn),
        auc=metrics.auc,
        log_loss=metrics.log_loss,
        too_small=effective_rows(part.weights) < FEWEST_JUDGED,
        effective_rows=effective_rows(part.weights),
    )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def ratio_in_words(ratio: float | None) -> str:
    """One that is just under 0.8 does not read as 0.80."""
    if ratio is None:
        return "n/a"
    return told_apart(ratio, FOUR_FIFTHS, lambda value, more: f"{value:.{2 + more}f}")[0]
