"""Asks which logins to inspect, given scores of your own. It needs only Python's standard library."""

import json
import os
import sys
import time
import uuid
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

URL = os.environ.get("SPOTCHECK_URL", "http://127.0.0.1:8000")
ATTEMPTS = 3

LOGINS = [
    {"user": "ana", "risk": 0.92, "privilege": 10, "country": "abroad", "new_device": True, "failures": 7},
    {"user": "bo", "risk": 0.65, "privilege": 3, "country": "home", "new_device": True, "failures": 5},
    {"user": "cy", "risk": 0.35, "privilege": 10, "country": "abroad", "new_device": False, "failures": 1},
    {"user": "di", "risk": 0.10, "privilege": 3, "country": "home", "new_device": True, "failures": 0},
    {"user": "ed", "risk": 0.02, "privilege": 3, "country": "home", "new_device": False, "failures": 0},
]


def decide(**body: object) -> dict:
    # With one key for all attempts, a retry gets the same draw and not a second chance to pass.
    headers = {"Content-Type": "application/json", "Idempotency-Key": str(uuid.uuid4())}
    if key := os.environ.get("SPOTCHECK_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    request = Request(f"{URL}/v1/decisions", json.dumps(body).encode(), headers)
    for attempt in range(ATTEMPTS):
        time.sleep(2 * attempt)
        try:
            with urlopen(request, timeout=60) as reply:
                return json.load(reply)
        except HTTPError as error:
            if error.code < 500 and error.code != 429:
                sys.exit(json.load(error)["detail"])
        except (URLError, TimeoutError, ConnectionError):
            continue
    sys.exit(f"{URL} did not answer in {ATTEMPTS} attempts.")


answer = decide(events=LOGINS, id_field="user", scores="risk", attack_value="privilege", budget_total=2)
for warning in answer["warnings"]:
    print(warning, file=sys.stderr)
for decision in answer["decisions"]:
    action = "inspect" if decision["inspect"] else "pass"
    print(f"{decision['id']:4} {action:8} probability {decision['inspection_probability']:.2f}")
