import pytest

from tests.support.calls import batch

JSON, NDJSON, CSV = "application/json", "application/x-ndjson", "text/csv"
REFUSED = "application/problem+json"


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("", JSON),
        ("*", JSON),
        ("text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2", JSON),
        ("text/html,application/xml;q=0.9,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7", JSON),
        ("application/json, text/plain, */*", JSON),
        ("application/json;odata.metadata=minimal", JSON),
        ("*/*; charset=utf-8", JSON),
        ("text/json", JSON),
        ("text/csv; header=present", CSV),
        ('Text/CSV;Charset="UTF-8";note="a,b"', CSV),
        ("*/*, text/csv", CSV),
        ("text/*", CSV),
        ("application/json; Q=.5, text/csv; q=1.", CSV),
        ("text/csv;q=high,", CSV),
        ("application/jsonl; charset=utf-8", NDJSON),
        ("application/json;q=0, */*", NDJSON),
        ("text/csv;header=present;q=0, text/*", REFUSED),
        ("text/html", REFUSED),
    ],
)
def test_accept_is_read_as_clients_write_it(client, accept, media_type):
    reply = client.post("/v1/decisions", json=batch(), headers={"Accept": accept})
    assert reply.headers["Content-Type"].partition(";")[0] == media_type
