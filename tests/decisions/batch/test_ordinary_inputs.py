"""Small made-up inputs, shaped as security tools really export them, with the right result for each."""

import json
from collections import namedtuple

import pytest

Sample = namedtuple("Sample", "name body query observe right")


def lines(*events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events).encode()


def each(name):
    return lambda reply: [decision.get(name) for decision in reply["decisions"]]


def cases(reply):
    return reply["summary"]["cases"]


def events(reply):
    return len(reply["decisions"])


def certain(reply):
    return [i for i, q in enumerate(each("inspection_probability")(reply)) if q > 0.999]


def highest(reply):
    scores = each("score")(reply)
    return scores.index(max(scores))


def events_and_warned_of(word):
    return lambda reply: (events(reply), any(word in warning.lower() for warning in reply["warnings"]))


def wazuh(n, rule, level, **rest):
    return {
        "timestamp": f"2026-03-01T10:00:{n:02}.000+0000",
        "id": f"17723592{n:02}.{n}11",
        "rule": {"id": rule, "level": level},
        "agent": {"id": "004", "name": "edge"},
        **rest,
    }


def eve(n, signature=9000001, severity=2, **rest):
    return {
        "timestamp": f"2026-03-01T10:00:{n:02}.000000+0000",
        "flow_id": 7000 + n,
        "event_type": "alert",
        "src_ip": "192.0.2.7",
        "dest_ip": "198.51.100.3",
        "dest_port": 443,
        "proto": "TCP",
        "alert": {"signature_id": signature, "severity": severity},
        **rest,
    }


def zeek(fields, types, *rows):
    head = [
        "#separator \\x09",
        "#set_separator ,",
        "#empty_field (empty)",
        "#unset_field -",
        f"#fields {fields}",
        f"#types {types}",
    ]
    return "\n".join([head[0], *(line.replace(" ", "\t") for line in [*head[1:], *rows])]).encode() + b"\n"


def rule(**match):
    return {"scores": "p", "budget_total": 1, "always_inspect": json.dumps(match)}


WAZUH, SURICATA = {"preset": "wazuh", "budget_total": 1}, {"preset": "suricata", "budget_total": 1}
TRIAGE = {"preset": "triage", "scores": "p", "budget_total": 1}
THREE = [eve(n, 9000001 + n) for n in range(3)]
IN_WAZUH = lines(
    *(
        wazuh(
            n, "86601", 3, data={k: v for k, v in eve(n, 9000001 + n, severity).items() if k != "timestamp"}
        )
        for n, severity in enumerate((3, 3, 1))
    )
)

SAMPLES = [
    # Different alerts must not become one case.
    Sample("Suricata alerts inside Wazuh: cases", IN_WAZUH, WAZUH, cases, 3),
    Sample("Suricata alerts inside Wazuh: severity 1 leads", IN_WAZUH, WAZUH, highest, 2),
    Sample(
        "Wazuh: failed Windows logons from three addresses",
        lines(
            *(
                wazuh(
                    n,
                    "60122",
                    5,
                    data={"win": {"eventdata": {"ipAddress": f"192.0.2.{n}", "targetUserName": f"user{n}"}}},
                )
                for n in range(3)
            )
        ),
        WAZUH,
        cases,
        3,
    ),
    Sample(
        "Wazuh: two different files changed",
        lines(
            *(
                wazuh(n, "550", 7, syscheck={"path": path})
                for n, path in enumerate(("/etc/motd", "/etc/shadow"))
            )
        ),
        WAZUH,
        cases,
        2,
    ),
    Sample(
        "Wazuh's archives: records with no rule are not alerts",
        lines({"id": "1772359200.1", "agent": {"id": "004"}, "full_log": "cron ran"}, wazuh(1, "5710", 3)),
        WAZUH,
        certain,
        [1],
    ),
    Sample(
        "Get-WinEvent: `Id` is the kind of event",
        lines(*({"Id": kind, "MachineName": "dc1", "p": 0.3} for kind in (4624, 4624, 1102))),
        TRIAGE,
        cases,
        2,
    ),
    # Copies of one alert must become one case.
    Sample(
        "PowerShell's dates",
        lines(
            *({"TimeCreated": f"/Date({1772359200000 + n * 977})/", "host": "a", "p": 0.3} for n in range(30))
        ),
        TRIAGE,
        cases,
        1,
    ),
    Sample(
        "Splunk's bookkeeping fields",
        lines(
            *(
                {
                    "_cd": f"12:{n * 31}",
                    "_serial": n,
                    "_indextime": str(1772359200 + n),
                    "date_second": n,
                    "signature": "x",
                    "p": 0.3,
                }
                for n in range(30)
            )
        ),
        TRIAGE,
        cases,
        1,
    ),
    Sample(
        "Filebeat's bookkeeping fields",
        lines(
            *(
                {"log": {"offset": n * 611}, "event": {"sequence": n}, "rule": {"name": "x"}, "p": 0.3}
                for n in range(30)
            )
        ),
        TRIAGE,
        cases,
        1,
    ),
    Sample(
        "Zeek with underscores for dots",
        lines(
            *(
                {
                    "uid": f"C{n}x",
                    "id_orig_h": "192.0.2.1",
                    "id_orig_p": 40000 + n,
                    "id_resp_h": "192.0.2.2",
                    "id_resp_p": 22,
                    "proto": "tcp",
                    "conn_state": "S0",
                }
                for n in range(5)
            )
        ),
        {"preset": "zeek", "budget_total": 1},
        cases,
        1,
    ),
    # A rule must find its event.
    Sample(
        "one stray byte in a UTF-8 log",
        lines({"user": "amal", "p": 0.9}, {"user": "zoë", "p": 0.01}) + b'{"user": "x\xff", "p": 0.9}\n',
        rule(user="zoë"),
        certain,
        [1],
    ),
    Sample(
        "an item of a Zeek set",
        zeek("host tags p", "string set[string] double", "a web 0.9", "b web,crown 0.01", "c db 0.9"),
        rule(tags="crown"),
        certain,
        [1],
    ),
    Sample(
        "Zeek's escapes",
        zeek("host p", "string double", "a 0.9", "zo\\xc3\\xab 0.01", "c 0.9"),
        rule(host="zoë"),
        certain,
        [1],
    ),
    Sample(
        "an item of a Splunk multivalue cell",
        b'tags,p\nweb,0.9\n"web\ncrown",0.01\ndb,0.9\n',
        rule(tags="crown"),
        certain,
        [1],
    ),
    Sample(
        "a field in a list of objects",
        lines(
            {"target": [{"type": "App"}], "p": 0.9},
            {"target": [{"type": "App"}, {"type": "AdminRole"}], "p": 0.01},
        ),
        rule(**{"target.type": "AdminRole"}),
        certain,
        [1],
    ),
    Sample(
        "an IPv4 address as Windows logs it",
        lines({"ip": "192.0.2.1", "p": 0.9}, {"ip": "::ffff:192.0.2.9", "p": 0.01}),
        rule(ip="192.0.2.9"),
        certain,
        [1],
    ),
    # Values.
    Sample(
        "a severity given twice",
        lines({"severity": ["low", "high"], "x": 1}, {"severity": "low", "x": 2}),
        {
            "scores": "severity",
            "score_map": '{"low": 0.1, "high": 0.8}',
            "default_score": 0.02,
            "budget_total": 1,
        },
        each("score"),
        [0.8, 0.1],
    ),
    Sample(
        "ids of 21 digits",
        b'{"id": 104857600000000000001, "p": 0.5}\n{"id": 104857600000000000002, "p": 0.5}\n',
        {"scores": "p", "id_field": "id", "budget_total": 1},
        lambda reply: len(set(each("id")(reply))),
        2,
    ),
    # Logs as they are while still being written, or after a crash or a relay.
    Sample(
        "a half-written last line",
        lines(*THREE) + lines(eve(3))[:70],
        SURICATA,
        events_and_warned_of("line 4"),
        (3, True),
    ),
    Sample(
        "a cut first line, as from tail -c",
        lines(eve(3))[70:] + lines(*THREE),
        SURICATA,
        events_and_warned_of("line 1"),
        (3, True),
    ),
    Sample("zero bytes after copytruncate", b"\0" * 4096 + lines(*THREE), SURICATA, events, 3),
    Sample(
        "a syslog prefix on each line",
        b"".join(b"Mar  1 10:00:00 edge suricata[812]: " + lines(e) for e in THREE),
        SURICATA,
        cases,
        3,
    ),
    Sample("objects with nothing between them", lines(*THREE).replace(b"\n", b""), SURICATA, cases, 3),
    Sample(
        "half a surrogate pair",
        lines(*THREE).replace(b'"TCP"', b'"TCP", "payload": "\\ud83d"', 1),
        SURICATA,
        cases,
        3,
    ),
    # Events inside a search reply.
    Sample(
        "an Elasticsearch reply",
        lines(
            {
                "took": 3,
                "hits": {
                    "total": {"value": 3},
                    "hits": [{"_index": "a", "_id": str(n), "_source": e} for n, e in enumerate(THREE)],
                },
            }
        ),
        SURICATA,
        cases,
        3,
    ),
    Sample(
        "an elasticdump file",
        lines(*({"_index": "a", "_id": str(n), "_source": e} for n, e in enumerate(THREE))),
        SURICATA,
        cases,
        3,
    ),
    Sample(
        "a Splunk export",
        lines(
            *({"preview": False, "offset": n, "result": e} for n, e in enumerate(THREE)),
            {"preview": False, "lastrow": True},
        ),
        SURICATA,
        cases,
        3,
    ),
    Sample(
        "a Microsoft Graph page",
        lines({"@odata.context": "x", "value": [{"title": "a", "p": 0.1}, {"title": "b", "p": 0.7}]}),
        TRIAGE,
        cases,
        2,
    ),
    Sample(
        "a Log Analytics reply",
        lines(
            {
                "tables": [
                    {
                        "name": "PrimaryResult",
                        "rows": [["a", 0.1], ["b", 0.7]],
                        "columns": [{"name": "AlertName", "type": "string"}, {"name": "p", "type": "real"}],
                    }
                ]
            }
        ),
        TRIAGE,
        each("score"),
        [0.1, 0.7],
    ),
    Sample(
        "Event Viewer's CSV, whose last column has no name",
        b"Level,Date and Time,Source,Event ID,Task Category\r\n"
        b"Error,3/1/2026 10:00:00 AM,Disk,7,None,Bad block.\r\n"
        b"Warning,3/1/2026 10:00:05 AM,DNS,1014,None,Timed out.\r\n",
        {"scores": "Level", "score_map": '{"error": 0.5, "warning": 0.2}', "budget_total": 1},
        each("score"),
        [0.5, 0.2],
    ),
]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_an_ordinary_export_gets_the_right_answer(client, sample):
    reply = client.post("/v1/decisions", params=sample.query, content=sample.body)
    assert reply.status_code == 200, reply.text
    assert sample.observe(reply.json()) == sample.right
