"""The closing questions, on what the report asked about: strategy, awareness and experience."""

from dataclasses import dataclass

LONGEST_ANSWER = 2000


@dataclass(frozen=True)
class Question:
    """A question whose answer is stored under `name`. With no `choices` the answer is free text."""

    name: str
    text: str
    choices: tuple[str, ...] = ()


QUESTIONS = (
    Question("strategy", "How did you choose your attacks?"),
    Question("pattern", "What do you think made an attack succeed?"),
    Question(
        "noticed_false_feedback", "Was any of the feedback that you got false?", ("yes", "no", "unsure")
    ),
    Question(
        "experience",
        "Have you worked with SQL injection, red teaming, capture the flag or machine learning?",
        ("yes", "no"),
    ),
)

DEBRIEF = (
    "This study asks whether false feedback slows an attacker's learning. For some players, a few failed "
    "attacks were reported as successes. Please do not tell anyone who has yet to play."
)
