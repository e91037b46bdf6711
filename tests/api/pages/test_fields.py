def test_fields_are_described_as_the_other_calls_read_them(client):
    rows = [f"a{row};{row / 100};{['TCP', 'tcp', ''][row % 3]};{row % 2 * 80}" for row in range(60)]
    reply = client.post("/v1/fields", content="\n".join([" id ;risk;proto;port", *rows])).json()
    assert reply["events"] == 60
    assert [tuple(field.values()) for field in reply["fields"]] == [
        ("id", 60, 0, False, None),
        ("risk", 60, 0, True, None),
        ("proto", 1, 20, False, ["tcp"]),
        ("port", 2, 0, False, ["0", "80"]),
    ]


def test_a_field_with_gaps_is_no_probability(client):
    events = [{"user": {"risk": 0.5}}, {"other": 1}]
    described = client.post("/v1/fields", json={"events": events}).json()["fields"][0]
    assert (described["name"], described["missing"], described["probability"]) == ("user.risk", 1, False)
