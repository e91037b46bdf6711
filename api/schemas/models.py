"""The options of training, which drive HTTP and the command line alike, and the shapes of the replies."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, post_load
from marshmallow.validate import OneOf, Range

from api.whole_numbers import whole
from ingest.tools import PRESETS
from models.options import ALGORITHMS, TrainingOptions


def _option(kind: type[fields.Field[Any]], description: str, default: Any, **more: Any) -> Any:
    return kind(load_default=default, metadata={"description": description}, **more)


def _names(description: str) -> fields.List[str]:
    return fields.List(fields.String(), metadata={"description": description})


class LabelsField(fields.List[Any]):
    """Label values. In JSON, one value needs no brackets."""

    def __init__(self, description: str) -> None:
        label = fields.Raw(validate=self._check, metadata={"type": ["string", "number", "boolean"]})
        kinds = ["array", "string", "number", "boolean"]
        super().__init__(label, metadata={"description": description, "type": kinds})

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[Any]:
        return super()._deserialize(value if isinstance(value, list) else [value], *args, **kwargs)

    @staticmethod
    def _check(label: Any) -> None:
        if isinstance(label, list | dict):
            raise ValidationError("A label is a text, a number or a boolean.")


class TrainingSchema(Schema):
    algorithm = _option(
        fields.String, "The kind of classifier.", TrainingOptions.algorithm, validate=OneOf(ALGORITHMS)
    )
    label = _option(fields.String, "The field that holds each event's label.", TrainingOptions.label)
    malicious = LabelsField("The labels that mean malicious. All others are then benign.")
    benign = LabelsField("The labels that mean benign, in place of `malicious`.")
    preset = fields.String(
        validate=OneOf(list(PRESETS)),
        metadata={
            "description": "The tool that wrote the events: learn from its alerts, by its main fields."
        },
    )
    features = _names(
        "The fields to learn from. By default all but ids, timestamps and those that give the label away."
    )
    ignore = _names("Fields not to learn from, in place of `features`.")
    categorical_features = _names("Numeric fields whose values are codes and not amounts.")
    text_features = _names("Fields to read as text, by the words that they hold.")
    calibrate = _option(
        fields.Boolean, "Fit the scores to held-out events, as probabilities.", TrainingOptions.calibrate
    )
    seed = whole("Seeds the splits and the trees.", 0, 2**32 - 1, load_default=TrainingOptions.seed)
    max_changes = whole(
        "For dalvi: the most features that an attacker changes.",
        0,
        100,
        load_default=TrainingOptions.max_changes,
    )
    adaptive_share = _option(
        fields.Float,
        "For dalvi: the share of attackers who adapt.",
        TrainingOptions.adaptive_share,
        validate=Range(0, 1),
    )
    attack_value = _option(
        fields.Float,
        "For dalvi: what is lost when an attack passes.",
        TrainingOptions.attack_value,
        validate=Range(1e-15, 1e15),
    )
    benign_value = _option(
        fields.Float,
        "For dalvi: what is lost when a benign event is stopped.",
        TrainingOptions.benign_value,
        validate=Range(1e-15, 1e15),
    )
    attacker_step = _option(
        fields.Float,
        "For bruckner_scheffer: how far the attacker moves its events.",
        TrainingOptions.attacker_step,
        validate=Range(0, 100),
    )

    @post_load
    def _make_options(self, given: dict[str, Any], **_: Any) -> TrainingOptions:
        return TrainingOptions(**given)


class AliasTargetSchema(Schema):
    version = whole(
        'The number of the version that the alias names, as in {"version": 3}.', 1, 2**31 - 1, required=True
    )


class AliasSchema(AliasTargetSchema):
    name = fields.String(required=True)
    alias = fields.String(required=True)


class FeatureSchema(Schema):
    name = fields.String(required=True)
    kind = fields.String(required=True, validate=OneOf(["number", "category", "text"]))


class QualitySchema(Schema):
    held_out_events = fields.Integer(required=True)
    auc = fields.Float(required=True, metadata={"description": "1 is perfect, and 0.5 is chance."})
    brier = fields.Float(required=True, metadata={"description": "The scores' mean squared error."})
    reliability = fields.List(
        fields.Dict(values=fields.Float()),
        required=True,
        metadata={"description": "For each band of scores, its `mean_score` beside its `malicious_share`."},
    )


class _HeadingSchema(Schema):
    name = fields.String(required=True)
    version = fields.Integer(required=True)
    aliases = fields.List(fields.String(), required=True)
    created = fields.DateTime()
    algorithm = fields.String()


class ModelVersionSchema(_HeadingSchema):
    class Meta:
        unknown = "include"  # A trained model and an uploaded one each have more to say.

    features = fields.List(fields.Nested(FeatureSchema), required=True)
    quality = fields.Nested(QualitySchema, required=True, allow_none=True)
    warnings = fields.List(fields.String(), required=True)


class ModelBriefSchema(_HeadingSchema):
    auc = fields.Float(allow_none=True)
    damaged = fields.String(metadata={"description": "Why the version cannot be used, if it cannot."})


class CatalogueEntrySchema(Schema):
    name = fields.String(required=True)
    latest = fields.Integer(required=True)
    aliases = fields.Dict(keys=fields.String(), values=fields.Integer(), required=True)


class ModelSchema(CatalogueEntrySchema):
    versions = fields.List(fields.Nested(ModelBriefSchema), required=True)


class ModelListSchema(Schema):
    models = fields.List(fields.Nested(ModelSchema), required=True)
