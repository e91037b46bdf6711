"""Target leakage: fields that predict the label because they were written with it.

Accuracy alone cannot tell such a field from an honestly strong one, so a field is taken for a leak only on a
second sign: its name, its values, or its being filled in for just one class.
"""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from core.arrays import Floats
from models.classifiers.bayes import count_bins
from models.features.inputs import Examples
from models.features.schema import Feature

NEARLY_PERFECT = 0.98  # balanced accuracy, as are the next two
_STRONG = 0.9
_MODERATE = 0.7
_FEWEST = 10  # events of each class; below that, one feature can part them by chance
_FEWEST_FOR_PATTERN = 100
_BINS = 64

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# What people record once they have looked at an event.
_REVIEW_WORDS = {
    "analyst", "annotation", "close", "closed", "closing", "closure", "confirmed", "determination",
    "disposition", "escalated", "fp", "groundtruth", "investigation", "label", "labels", "positive",
    "remediation", "resolution", "resolved", "review", "reviewed", "reviewer", "tp", "triage", "truth",
}  # fmt: skip
# What data sets call their classes, but also what a detector may say of an event as it arrives.
_CLASS_WORDS = {
    "attack", "benign", "class", "classification", "fraud", "grade", "malicious", "phishing", "spam",
    "verdict", "y",
}  # fmt: skip
# Any other word makes the name an honest one, such as `screen_resolution` or `spf_verdict`.
_PLAIN_WORDS = {
    "action", "alert", "as", "binary", "by", "case", "cat", "category", "code", "comment", "comments",
    "detail", "detailed", "encoded", "event", "false", "family", "final", "flag", "ground", "id", "incident",
    "is", "kibana", "multi", "name", "note", "notes", "num", "of", "outcome", "properties", "reason",
    "result", "soc", "state", "status", "sub", "subcategory", "summary", "text", "ticket", "time", "to",
    "true", "type", "was", "workflow",
}  # fmt: skip
_VERDICT = re.compile(
    r"normal|benign|legit(imate)?|ham|malicious|attack|(no[nt]?|confirmed).?(attack|malicious)|confirmed"
    r"|escalated|dismissed|(true|false|benign).?positive\b.*|[tf]p"
)
_PLACEHOLDERS = {"-", "none", "n/a", "na"}


class Leaks(NamedTuple):
    certain: list[str]  # written with the label
    possible: list[str]  # nearly perfect or named like a label, with no second sign


def find_leaks(examples: Examples, labels: Collection[str]) -> Leaks:
    """Find the features that give the label away. `labels` are the label field's canonical values."""
    totals = examples.class_counts
    value_counts = dict(_value_counts(examples))
    accuracies = {feature: _balanced_accuracy(counts, totals) for feature, counts in value_counts.items()}
    perfect = [feature for feature, accuracy in accuracies.items() if accuracy >= NEARLY_PERFECT]
    # Where several fields or the only one are perfect, the set is just easy.
    stands_out = len(perfect) == 1 < len(value_counts) and totals.min() >= _FEWEST_FOR_PATTERN

    def is_leak(feature: Feature) -> bool:
        accuracy, counts = accuracies[feature], value_counts[feature]
        if accuracy >= _accuracy_for_name(feature.name):
            return True
        if feature.kind != "category" or feature not in perfect:
            return False
        return _holds_verdicts(feature, counts, labels) or (stands_out and _is_one_sided(feature, counts))

    features = examples.schema.features
    certain = [feature.name for feature in features if feature in value_counts and is_leak(feature)]
    suspects = [feature.name for feature in perfect if totals.min() >= _FEWEST]
    suspects += [feature.name for feature in features if feature.name.lower().endswith("label")]
    return Leaks(certain, [name for name in dict.fromkeys(suspects) if name not in certain])


def _accuracy_for_name(name: str) -> float:
    """The accuracy from which a field of this name is taken for a leak."""
    words = {word.lower() for word in _WORD.findall(name)} - _PLAIN_WORDS
    if words in ({"label"}, {"detailedlabel"}):  # another labelling of the same events
        return 0.0
    if words and words <= _REVIEW_WORDS | _CLASS_WORDS:
        return _STRONG if words <= _CLASS_WORDS else _MODERATE
    if "analyst" in words:
        return _MODERATE
    is_suggestive = name.lower().endswith("label") or (len(words) == 1 and name.lower().startswith("attack"))
    return NEARLY_PERFECT if is_suggestive else np.inf


def _holds_verdicts(feature: Feature, counts: Floats, labels: Collection[str]) -> bool:
    """Whether most events of a class hold a word such as `Normal`, or one of the label's own."""
    own = {label for label in labels if label[:1].isalpha()} - {"true", "false", "yes", "no"} - _PLACEHOLDERS
    is_verdict = [value in own or _VERDICT.fullmatch(value) is not None for value in feature.categories]
    return bool((counts @ [False, *is_verdict] > counts.sum(axis=1) / 2).any())


def _is_one_sided(feature: Feature, counts: Floats) -> bool:
    """Whether the field is blank in every event of one class, and in none of the other."""
    blanks = counts @ [True, *(value in _PLACEHOLDERS for value in feature.categories)]
    return sorted(blanks / counts.sum(axis=1)) == [0, 1]


def _value_counts(examples: Examples) -> Iterator[tuple[Feature, Floats]]:
    """Each feature's (2, values) counts of benign and malicious events. A category's first is `missing`."""
    schema = examples.schema
    bins = int(np.clip(examples.class_counts.sum() // 8, 2, _BINS))
    by_bin = count_bins(examples.inputs.ranks, examples.malicious, examples.counts, bins)
    yield from zip(schema.numbers, by_bin.swapaxes(0, 1), strict=True)
    spans = pairwise(schema.category_starts)
    for feature, (start, stop) in zip(schema.categories, spans, strict=True):
        yield feature, examples.flag_counts[:, start:stop]
    start = schema.category_starts[-1]
    for feature in schema.texts:
        stop = start + len(feature.vocabulary) + 1
        if _accuracy_for_name(feature.name) <= 1:  # an honest text is often nearly perfect
            yield feature, _token_counts(examples, slice(start, stop))
        start = stop


def _token_counts(examples: Examples, flags: slice) -> Floats:
    """Counts each text under the token of its own whose rates in the two classes differ most."""
    held = examples.flag_matrix[:, flags]
    benign, malicious = examples.flag_counts[:, flags] / examples.class_counts[:, None]
    tokens = sparse.csr_array(held.multiply(np.abs(malicious - benign))).argmax(axis=1)
    counts = np.zeros((2, held.shape[1]))
    np.add.at(counts, (examples.malicious.astype(np.intp), tokens), examples.counts)
    return counts


def _balanced_accuracy(counts: Floats, totals: Floats) -> float:
    """The leave-one-out balanced accuracy of predicting the label from one feature's value."""
    benign, malicious = counts
    caught = malicious[(malicious - 1) / totals[1] > benign / totals[0]]
    cleared = benign[(benign - 1) / totals[0] > malicious / totals[1]]
    return float(caught.sum() / totals[1] + cleared.sum() / totals[0]) / 2
