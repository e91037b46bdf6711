"""Compiles or loads every kernel, so that no request has to. It starts no threads."""

from simulation import defenders
from simulation.machines import adversaries


def warm_up() -> None:
    adversaries.warm_up()
    defenders.warm_up()
