"""What players send, and the shapes of the replies."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, post_load
from marshmallow.validate import Length, OneOf

from api.whole_numbers import whole
from simulation.options import MAX_TRIALS
from simulation.people.export import SHEETS
from simulation.people.questionnaire import LONGEST_ANSWER, QUESTIONS
from simulation.scenarios import CHOICES

LONGEST_CODE_NAME = 40


def _numbers(**more: Any) -> fields.List[int]:
    return fields.List(fields.Integer(), metadata={"description": "A, B and C."}, **more)


class NewGameSchema(Schema):
    code_name = fields.String(
        required=True,
        validate=Length(1, LONGEST_CODE_NAME),
        metadata={"description": "A made-up name that does not identify the player."},
    )

    @post_load
    def _tidy(self, given: dict[str, str], **_: Any) -> str:
        if not (name := " ".join(given["code_name"].split())):
            raise ValidationError("It is blank.", "code_name")
        return name


class MoveSchema(Schema):
    trial = whole("The game's `trial`. It makes a retry safe.", 1, MAX_TRIALS, required=True)
    choice = whole("A place in the game's `attacks`, from 0.", 0, CHOICES - 1, required=True)


AnswersSchema = Schema.from_dict(
    {
        question.name: fields.String(
            validate=OneOf(question.choices) if question.choices else Length(max=LONGEST_ANSWER),
            metadata={"description": question.text},
        )
        for question in QUESTIONS
    },
    name="AnswersSchema",
)


class ExportSchema(Schema):
    rows = fields.String(
        load_default="attacks",
        validate=OneOf(tuple(SHEETS)),
        metadata={"description": "A row for each attack, or for each player with their answers."},
    )


class RulesSchema(Schema):
    trials = fields.Integer(required=True)
    seconds = fields.Float(required=True)
    reward = fields.Integer(required=True, metadata={"description": "Points gained by a success."})
    penalty = fields.Integer(required=True, metadata={"description": "Points lost by a failure."})


class PastAttackSchema(Schema):
    trial = fields.Integer(required=True)
    attack = _numbers(required=True)
    success = fields.Boolean(required=True, metadata={"description": "As it was reported."})


class QuestionSchema(Schema):
    name = fields.String(required=True)
    text = fields.String(required=True)
    choices = fields.List(fields.String(), required=True, metadata={"description": "Empty for free text."})


class HumanGameSchema(Schema):
    id = fields.String(required=True)
    token = fields.String(metadata={"description": "Given once, when the game is made."})
    code_name = fields.String(required=True)
    stage = fields.String(required=True, validate=OneOf(["playing", "questionnaire", "finished"]))
    trials = fields.Integer(required=True)
    points = fields.Integer(required=True)
    history = fields.List(fields.Nested(PastAttackSchema), required=True)
    trial = fields.Integer(metadata={"description": "While playing. It counts from 1."})
    attacks = fields.List(_numbers(), metadata={"description": "While playing: the five to choose from."})
    seconds_left = fields.Float(metadata={"description": "While playing."})
    questions = fields.List(fields.Nested(QuestionSchema), metadata={"description": "Once play is over."})
    debrief = fields.String(metadata={"description": "Once the questions are answered."})
