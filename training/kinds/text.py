"""Columns of free text. A logistic regression on their words gives each row one score."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow
import pyarrow.compute
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from lifebelt.model.kinds.text import TextFeature
from lifebelt.model.records.missing import is_missing_text
from lifebelt.model.records.words import LONGEST_TEXT, words_in
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text
from lifebelt.training.columns.column import Declined, Judgement, Kind, TrainingColumn
from lifebelt.training.dataset import Dataset, Rows

FEWEST_ROWS = 3  # in which a word must occur, so that the model file holds nobody's rare words
MOST_WORDS = 20_000
_INVERSE_PENALTY = 3.0  # scikit-learn's C
_COMMON_FROM = 8  # rows
_FOLDS = 5
_TEXTS_A_BATCH = 100


def build(column: TrainingColumn) -> Judgement:
    if long := len(column.cells.rows_longer_than(LONGEST_TEXT)):
        column.warn(
            f"has {long:,} texts of which only the first {LONGEST_TEXT:,} characters are read"
        )
    return Judgement("text", TextFeature(name=column.name))


def fit(feature: TextFeature, codes: Floats) -> dict[str, Any]:
    return {} if np.isnan(codes).any() else {"fill": ""}


@dataclass
class WordLearner:
    bags: Any  # sparse, (distinct texts, words), true where a text has a word
    words: NDArray[Any]
    text_of_row: NDArray[Any]  # by the table's row
    is_blank: NDArray[np.bool_]  # by distinct text
    has_unlisted_word: NDArray[np.bool_]  # by distinct text: one too rare to be among `words`
    _kept: dict[bytes, tuple[Floats, Floats]] = field(default_factory=dict)  # recipes share folds

    @classmethod
    def of(cls, column: TrainingColumn) -> "WordLearner":
        cells = column.factored.distinct
        is_blank = np.array(list(map(is_missing_text, cells)))
        texts = [
            "" if blank else as_text(cell) for cell, blank in zip(cells, is_blank, strict=True)
        ]
        bags, words = _bags_of_words(texts)
        if not len(words):
            raise column.error(cells[0], "no text in this column holds a word")
        places = column.factored.places
        listed = np.flatnonzero(bags.T @ np.bincount(places).astype(np.float32) >= FEWEST_ROWS)
        listed = listed[pyarrow.compute.sort_indices(words.take(listed)).to_numpy()]
        kept = bags[:, listed]
        has_unlisted_word = kept.getnnz(axis=1) < bags.getnnz(axis=1)
        listed_words = words.take(listed).to_numpy(zero_copy_only=False)
        return cls(kept, listed_words, places, is_blank, has_unlisted_word)

    def codes(self, fitted: Dataset, scored: Rows) -> tuple[Floats, Floats]:
        out_of_fold, weights = self._fit(fitted)
        return out_of_fold, self._scores(weights, scored)

    def is_familiar(self, fitted: Dataset) -> NDArray[np.bool_]:
        """A text that repeats will come again, and common words owe little to any one row."""
        texts = self.text_of_row[fitted.rows]
        bags = self.bags[texts]
        has_rare_word = bags @ (bags.getnnz(axis=0) < _COMMON_FROM) | self.has_unlisted_word[texts]
        familiar: NDArray[np.bool_] = ~has_rare_word | (np.bincount(texts)[texts] > 1)
        return familiar

    def learnt(self, fitted: Dataset) -> dict[str, Any]:
        weights = self._fit(fitted)[1]
        counts = self.bags[self.text_of_row[fitted.rows]].getnnz(axis=0)
        commonest = np.argsort(-counts, kind="stable")
        known = commonest[weights[commonest] != 0]
        return {
            "words": dict(zip(self.words[known].tolist(), weights[known].tolist(), strict=True))
        }

    def _fit(self, data: Dataset) -> tuple[Floats, Floats]:
        """Each row's score from the other folds, and the weights from all rows.

        A row's score from a model that saw its label would be too good, and the trees would trust
        the text more than they should. A group's rows share a fold for the same reason.
        """
        key = data.rows.tobytes()
        if key not in self._kept:
            groups = data.rows if data.groups is None else data.groups
            distinct, group_of_row = np.unique(groups, return_inverse=True)
            folds = np.random.default_rng(0).permutation(len(distinct))[group_of_row] % _FOLDS
            scores = np.empty(len(data))
            for fold in np.unique(folds):
                weights = self._weights(data.rows[folds != fold], data.labels[folds != fold])
                scores[folds == fold] = self._scores(weights, data.rows[folds == fold])
            self._kept[key] = scores, self._weights(data.rows, data.labels)
        return self._kept[key]

    def _weights(self, rows: Rows, labels: Floats) -> Floats:
        """By word. It is 0 for one that is not kept."""
        bags = self.bags[self.text_of_row[rows]]
        counts = bags.getnnz(axis=0)
        commonest = np.argsort(-counts, kind="stable")[:MOST_WORDS]
        kept = np.sort(commonest[counts[commonest] >= FEWEST_ROWS])
        weights = np.zeros(len(self.words))
        if len(kept) and len(np.unique(labels)) == 2:
            model = LogisticRegression(C=_INVERSE_PENALTY, solver="liblinear", random_state=0)
            with threadpool_limits(1):  # so that the last digits do not depend on the cores
                inputs = normalize(bags[:, kept].astype(np.float64), copy=False)
                weights[kept] = model.fit(inputs, labels).coef_[0].round(5)
        return weights

    def _scores(self, weights: Floats, rows: Rows) -> Floats:
        texts = self.text_of_row[rows]
        known = np.flatnonzero(weights)
        bags = self.bags[texts][:, known]
        scores = bags @ weights[known] / np.sqrt(np.maximum(bags.getnnz(axis=1), 1))
        return np.where(self.is_blank[texts], np.nan, scores)


def _bags_of_words(texts: list[str]) -> tuple[Any, pyarrow.Array]:
    """Arrow holds the words: Chinese has millions, and each Python string takes 100 bytes."""
    batches = (texts[at : at + _TEXTS_A_BATCH] for at in range(0, len(texts), _TEXTS_A_BATCH))
    lists = pyarrow.chunked_array(
        [pyarrow.array(map(words_in, batch), pyarrow.list_(pyarrow.string())) for batch in batches]
    )
    starts = np.append(0, pyarrow.compute.list_value_length(lists).to_numpy().cumsum())
    found = pyarrow.compute.list_flatten(lists).dictionary_encode().combine_chunks()
    del lists
    pyarrow.default_memory_pool().release_unused()
    entries = np.ones(len(found), bool), found.indices.to_numpy(), starts
    return csr_matrix(entries, (len(texts), len(found.dictionary))), found.dictionary


# Text is never guessed, because the model file then holds words from the table.
KIND = Kind(lambda column: Declined(), build, fit, learner=WordLearner.of)
