"""What players send, and the shapes of the replies."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, post_load
from marshmallow.validate import Length, OneOf

from api.schemas.fields import (
    choice,
    described,
    required,
    whole,
)
from simulation.options import MAX_TRIALS
from simulation.people.export import SHEETS
from simulation.people.questionnaire import LONGEST_ANSWER, QUESTIONS
from simulation.scenarios import CHOICES

LONGEST_CODE_NAME = 40


def _numbers(**more: Any) -> fields.List[int]:
    return described(fields.List, "A, B and C.", fields.Integer(), **more)


class NewGameSchema(Schema):
    code_name = required(
        fields.String,
        "A made-up name that does not identify the player.",
        validate=Length(1, LONGEST_CODE_NAME),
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
        question.name: choice(question.text, question.choices)
        if question.choices
        else described(fields.String, question.text, validate=Length(max=LONGEST_ANSWER))
        for question in QUESTIONS
    },
    name="AnswersSchema",
)


class ExportSchema(Schema):
    rows = choice(
        "A row for each attack, or for each player with their answers.", SHEETS, load_default="attacks"
    )


class RulesSchema(Schema):
    trials = fields.Integer(required=True)
    seconds = fields.Float(required=True)
    reward = required(fields.Integer, "Points gained by a success.")
    penalty = required(fields.Integer, "Points lost by a failure.")


class PastAttackSchema(Schema):
    trial = fields.Integer(required=True)
    attack = _numbers(required=True)
    success = required(fields.Boolean, "As it was reported.")


class QuestionSchema(Schema):
    name = fields.String(required=True)
    text = fields.String(required=True)
    choices = required(fields.List, "Empty for free text.", fields.String())


class HumanGameSchema(Schema):
    id = fields.String(required=True)
    token = described(fields.String, "Given once, when the game is made.")
    code_name = fields.String(required=True)
    stage = fields.String(required=True, validate=OneOf(["playing", "questionnaire", "finished"]))
    trials = fields.Integer(required=True)
    points = fields.Integer(required=True)
    history = fields.List(fields.Nested(PastAttackSchema), required=True)
    trial = described(fields.Integer, "While playing. It counts from 1.")
    attacks = described(fields.List, "While playing: the five to choose from.", _numbers())
    seconds_left = described(fields.Float, "While playing.")
    questions = described(fields.List, "Once play is over.", fields.Nested(QuestionSchema))
    debrief = described(fields.String, "Once the questions are answered.")
