"""A model: its features, what scores them, and the card that describes it."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

from models.calibration import Calibration
from models.classifiers import FORMS, Classifier
from models.design import Design
from models.encoding import EncodedTable, Events
from models.schema import Schema
from solver.arrays import Floats


class Scorer(Protocol):
    def score(self, encoded: EncodedTable) -> Floats: ...

    def state(self) -> dict[str, Any]:
        """What to store: arrays, plain values and scikit-learn estimators, but no class of ours."""


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    scorer: Scorer
    card: dict[str, Any]

    def score(self, events: Events) -> Floats:
        """The probability that each event is malicious. Fields are matched by name."""
        return self.scorer.score(EncodedTable.of(events))

    def warnings_about(self, events: Events) -> list[str]:
        """Signs that the events are unlike those that the model was trained on."""
        return []


@dataclass(frozen=True, eq=False)
class TrainedScorer:
    design: Design
    classifier: Classifier
    calibration: Calibration

    def score(self, encoded: EncodedTable) -> Floats:
        return self.calibration.probabilities(self.classifier.log_odds(self.design.inputs(encoded)))

    def state(self) -> dict[str, Any]:
        return {
            "form": next(name for name, form in FORMS.items() if isinstance(self.classifier, form)),
            "classifier": self.classifier._asdict(),
            "calibration": self.calibration._asdict(),
        }

    @classmethod
    def restore(cls, schema: Schema, state: dict[str, Any]) -> Self:
        classifier = FORMS[state["form"]](**state["classifier"])
        return cls(Design(schema), classifier, Calibration(**state["calibration"]))


def describe_features(schema: Schema) -> list[dict[str, str]]:
    return [{"name": feature.name, "kind": feature.kind} for feature in schema.features]
