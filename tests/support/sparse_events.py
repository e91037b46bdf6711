"""Labelled events in which a number, a category and a text are each sometimes absent."""

OPTIONAL = ("size", "method", "query")


def sparse_events(count=120):
    events = []
    for row in range(count):
        bad = row % 3 == 0
        event = {"hour": row % 24, "proto": ["tcp", "udp"][row % 2], "label": "bad" if bad else "ok"}
        if row % 5:
            event["size"] = row + 40 * bad
        if row % 4:
            event["method"] = ["get", "post"][bad and row % 7 > 1]
        if row % 7:
            event["query"] = f"page {row} user admin" + "'--" * bad
        events.append(event)
    return events
