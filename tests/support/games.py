"""Plays human games over HTTP."""

import csv

from tests.support.calls import bearer

ADMIN = bearer("admin-key")


class Player:
    def __init__(self, server, code_name="Heron"):
        self.server = server
        made = server.client.post("/v1/games", json={"code_name": code_name}).raise_for_status().json()
        self.id, self.token = made["id"], made["token"]

    def call(self, method, path="", body=None):
        headers = {"X-Game-Token": self.token}
        return self.server.client.request(method, f"/v1/games/{self.id}{path}", json=body, headers=headers)

    def look(self):
        return self.call("GET").raise_for_status().json()

    def attack(self, trial, choice):
        return self.call("POST", "/attacks", {"trial": trial, "choice": choice})


def exported(server, rows, **wanted):
    """The rows of an export that have these values."""
    reply = server.client.get("/v1/games/export", params={"rows": rows}, headers=ADMIN).raise_for_status()
    return [row for row in csv.DictReader(reply.text.splitlines(True)) if wanted.items() <= row.items()]
