import ipaddress
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.support.calls import problem
from tests.support.decisions import column, to_csv
from tests.support.processes import wait_until


@pytest.fixture
def matched(client):
    """Which of the values match. With no attacker and nothing to gain, only a rule orders an inspection."""

    def send(values, wanted, name="field", encode=lambda events: json.dumps(events).encode(), excuse=False):
        events = [{"risk": float(excuse), name.split(".")[0]: value} for value in values]
        rule = {"never_inspect" if excuse else "always_inspect": json.dumps({name: wanted})}
        options = {"scores": "risk", "budget_fraction": 1, "adaptive_share": 0, **rule}
        reply = client.post("/v1/decisions", params=options, content=encode(events))
        assert reply.status_code == 200, reply.text
        return [int(chance != excuse) for chance in column(reply.json())]

    return send


@pytest.mark.parametrize(
    ("wanted", "values", "right"),
    [
        ({"cidr": "10.9.0.0/16"}, ["10.9.0.0", "10.9.255.255", "10.10.0.0", "::ffff:10.9.1.1"], [1, 1, 0, 1]),
        (
            {"cidr": "10.9.0.0/16"},
            ["10.9.1.1:443", "web", 168361985, None, ["x", "10.9.0.1"]],
            [1, 0, 0, 0, 1],
        ),
        (
            {"cidr": ["fd00::/8", "10.1.2.3"]},
            ["FD12::1", "[fd00::2]:80", "fe80::1", "10.1.2.3"],
            [1, 1, 0, 1],
        ),
        ({"cidr": "::/0"}, ["::1", "10.0.0.1"], [1, 0]),
        ({"gte": 10, "lte": 12}, [9, 10, "12", 12.5, "high", None, [3, 11]], [0, 1, 1, 0, 0, 0, 1]),
        ({"lte": "1"}, [True, 1, -1e9], [0, 1, 1]),
        ({"glob": "web-??.*"}, ["WEB-01.corp", "web-1.corp", "a web-01.corp", None], [1, 0, 0, 0]),
        ({"glob": "c:\\temp\\*.exe"}, ["C:\\Temp\\a\\b.EXE", "C:\\Temp\\a.exe.txt"], [1, 0]),
        ({"glob": r"c:\temp\*"}, [r"C:\\Temp\\a.exe", r"C:\\Tempo"], [1, 0]),
        (r"c:\temp\a.exe", [r"C:\\Temp\\a.exe", r"C:\Temp\a.exe", "C:Tempa.exe"], [1, 1, 0]),
        ({"glob": "00*"}, ["007", "7"], [1, 0]),
        (["dc1", {"glob": "db*"}, None], ["dc1", "db7", None, "web"], [1, 1, 1, 0]),
        ("192.0.2.9", ["::ffff:192.0.2.9", "::FFFF:C000:209", "192.000.002.009", "192.0.2.90"], [1, 1, 1, 0]),
        ("2001:db8::1", ["2001:0DB8:0:0:0:0:0:1", "2001:db8::1%eth0", "2001:db8::1:0"], [1, 1, 0]),
        ("192.0.2.9:80", ["192.0.2.9:80", "192.0.2.9:81", "192.0.2.9"], [1, 0, 0]),
        ("web*", ["web*", "web1"], [1, 0]),
    ],
    ids=str,
)
def test_conditions(matched, wanted, values, right):
    assert matched(values, wanted) == right
    assert matched(values, wanted, excuse=True) == right


@pytest.mark.parametrize("seed", range(5))
def test_networks_agree_with_the_standard_library(matched, seed):
    rng = np.random.default_rng(seed)
    addresses = [ipaddress.ip_address(bytes(rng.integers(0, 2, size).tolist())) for size in [4, 16] * 50]
    networks = [
        ipaddress.ip_network((each, int(rng.integers(8, 33))), strict=False) for each in addresses[:3]
    ]
    right = [int(any(address in network for network in networks)) for address in addresses]
    assert matched([each.exploded for each in addresses], {"cidr": list(map(str, networks))}) == right


def test_a_path_leads_through_lists_of_objects(matched):
    targets = [[{"type": "App"}], [{"type": "App"}, {"Type": ["Admin"]}], {"type": "Admin"}, [], "Admin"]
    assert matched(targets, "admin", "target.type") == [0, 1, 1, 0, 0]
    exported = [json.dumps(target) for target in targets[:2]]
    assert matched(exported, "admin", "target.type", to_csv) == [0, 1]


def test_a_cell_of_a_table_matches_by_its_items(matched):
    cells = ["web\ncrown", "web,crown", '["web", "crown"]', "Doe, Crown", "crown\ncrown", "crown"]
    assert matched(cells, "crown", encode=to_csv) == [1, 1, 1, 0, 1, 1]
    assert matched(["10.0.0.1, 10.9.0.1", "10.0.0.1"], {"cidr": "10.9.0.0/16"}, encode=to_csv) == [1, 0]


def test_one_excused_line_does_not_excuse_a_text(matched):
    cells = ["backup\nrm -rf /", "backup,evil", "backup\nbackup", "backup"]
    assert matched(cells, "backup", encode=to_csv, excuse=True) == [0, 0, 1, 1]


@pytest.mark.parametrize(("until", "chance"), [("2001-01-01", 1), ("2999-01-01t00:00:00+02:00", 0)])
def test_a_suppression_holds_until_its_time(decide, until, chance):
    events = [{"id": 0, "risk": 0.9, "host": "lab"}]
    assert column(decide(events=events, never_inspect={"host": "lab", "until": until})) == [chance]


def test_a_repeated_request_sees_its_rule_end(decide):
    end = datetime.now(UTC) + timedelta(seconds=1.5)
    events, rule = [{"id": 0, "risk": 0.9, "host": "lab"}], {"host": "lab", "until": end.isoformat()}
    wait_until(lambda: column(decide(events=events, never_inspect=rule)) == [1], step=0.2)
    assert datetime.now(UTC) >= end


def test_a_field_named_until_can_still_be_matched(matched):
    assert matched(["2001-01-01", "2001-01-02"], "2001-01-01", "until") == [1, 0]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"proto": {"cidr": "10.9/16"}}, "is no network"),
        ({"size": {"gte": "big"}}, "takes a number"),
        ({"size": {"gte": True}}, "takes a number"),
        ({"size": {"gt": 1}}, "none of cidr, gte, lte, glob"),
        ({"proto": {"glob": []}}, "takes text"),
        ({"proto": "tcp", "until": "next week"}, "is no time"),
    ],
    ids=str,
)
def test_a_wrong_rule_names_its_cause(post, rule, cause):
    refusal = problem(post(never_inspect=rule), 422)
    assert cause in refusal["detail"]
    assert refusal["field"] == "never_inspect"


@pytest.mark.parametrize("host", ["zoë", "zo\\xc3\\xab"])
def test_zeek_text_matches_decoded_or_as_logged(matched, host):
    log = b"#separator \\x09\n#fields\tfield\trisk\n#types\tstring\tdouble\nzo\\xc3\\xab\t0\nzoe\t0\n"
    assert matched([], host, encode=lambda _: log) == [1, 0]
