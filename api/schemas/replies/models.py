"""The shapes of the replies about models, for the OpenAPI document."""

from marshmallow import Schema, fields
from marshmallow.validate import OneOf

from api.schemas.fields import described, required
from api.schemas.models import AliasTargetSchema


class AliasSchema(AliasTargetSchema):
    name = fields.String(required=True)
    alias = fields.String(required=True)


class FeatureSchema(Schema):
    name = fields.String(required=True)
    kind = fields.String(required=True, validate=OneOf(["number", "category", "text"]))


class QualitySchema(Schema):
    held_out_events = fields.Integer(required=True)
    auc = required(fields.Float, "1 is perfect, and 0.5 is chance.")
    brier = required(fields.Float, "The scores' mean squared error.")
    reliability = required(
        fields.List,
        "For each band of scores, its `mean_score` beside its `malicious_share`.",
        fields.Dict(values=fields.Float()),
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
    damaged = described(fields.String, "Why the version cannot be used, if it cannot.")


class CatalogueEntrySchema(Schema):
    name = fields.String(required=True)
    latest = fields.Integer(required=True)
    aliases = fields.Dict(keys=fields.String(), values=fields.Integer(), required=True)


class ModelSchema(CatalogueEntrySchema):
    versions = fields.List(fields.Nested(ModelBriefSchema), required=True)


class ModelListSchema(Schema):
    models = fields.List(fields.Nested(ModelSchema), required=True)


TRAINING_EXAMPLE = {
    "label": "verdict",
    "malicious": ["attack"],
    "columns": ["failures", "country", "verdict"],
    "events": [
        [0, "home", "fine"],
        [1, "home", "fine"],
        [2, "home", "fine"],
        [1, "abroad", "fine"],
        [4, "home", "fine"],
        [3, "abroad", "attack"],
        [9, "abroad", "attack"],
        [14, "home", "attack"],
    ],
}
