"""Logs that are cut, padded, damaged or relayed give their whole events, and name the rest."""

import gzip
import json
import re
import zlib

import pytest

from core.errors import UnreadableError
from ingest import read_table

EVENTS = [
    {"n": n, "alert": {"n": -1, "tags": [{"n": -2}, {"n": -3}]}, "text": 'zoë {"n": -4}'} for n in range(4)
]
LINES = [json.dumps(event, ensure_ascii=False) for event in EVENTS]
PRETTY = [json.dumps(event, indent=2) for event in EVENTS]


def log(lines, before="", after="\n"):
    return "".join(before + line + after for line in lines)


def read(text):
    return read_table(text.encode())


def named_lines(table):
    spans = re.findall(r"lines? (\d+)(?: to (\d+))?", " ".join(table.warnings))
    return [line for first, last in spans for line in range(int(first), int(last or first) + 1)]


def in_parts(line):
    return f"2026-03-01T10:00:00Z stdout P {line[:30]}\n2026-03-01T10:00:00Z stdout F {line[30:]}"


WHOLE = {
    "hole at the start": lambda lines: "\0" * 5000 + log(lines),
    "zeros at the end": lambda lines: log(lines) + "\0" * 5000,
    "zeros between": lambda lines: log(lines, after="\n\0\0\0"),
    "nothing between": "".join,
    "commas": ",".join,
    "commas and line breaks": lambda lines: log(lines, after=",\n"),
    "arrays in a row": lambda lines: log(lines, "[", "]\n"),
    "a comma before the last brace": lambda lines: log([*lines[:-1], lines[-1][:-1] + ",}"]),
    "a comma before the last bracket": lambda lines: f"[{log(lines, after=',')}]",
    "record separators": lambda lines: log(lines, "\x1e"),
    "carriage returns": lambda lines: log(lines, after="\r"),
    "joined files with marks": lambda lines: log(lines, "\ufeff"),
    "syslog": lambda lines: log(lines, "Mar  1 10:00:00 edge suricata[812]: "),
    "syslog with an escaped return": lambda lines: log(lines, "<14>Mar  1 10:00:00 edge w: @cee:", "#015\n"),
    "rfc 5424": lambda lines: log(lines, '<134>1 2026-03-01T10:00:00Z edge ids 8 - [meta id="1" x="y"] '),
    "time in brackets": lambda lines: log(lines, "[2026-03-01 10:00:00,123] INFO "),
    "compose": lambda lines: log(lines, "suricata-1  | "),
    "fluentd": lambda lines: log(lines, "2026-03-01T10:00:00Z\tids\t", "\r\n"),
    "cri": lambda lines: log(lines, "2026-03-01T10:00:00.1Z stdout F "),
    "cri in parts": lambda lines: log(map(in_parts, lines)),
    "docker": lambda lines: log(
        json.dumps({"log": x + "\n", "stream": "stdout", "time": "t"}) for x in lines
    ),
    "docker in parts": lambda lines: log(
        json.dumps({"log": part, "stream": "stdout"})
        for x in lines
        for part in (x[:9], x[9:30], x[30:] + "\n")
    ),
    "journald": lambda lines: log(json.dumps({"__CURSOR": "s=1", "MESSAGE": x}) for x in lines),
    "pretty with nothing between": lambda lines: "".join(json.dumps(json.loads(x), indent=1) for x in lines),
}


@pytest.mark.parametrize("copies", [1, 1500], ids=["small", "large"])
@pytest.mark.parametrize("form", WHOLE)
def test_padding_and_relays_change_nothing(form, copies):
    table = read(WHOLE[form](LINES * copies))
    assert table.names == ["n", "alert.n", "alert.tags", "text"]
    assert table.values("n") == [0, 1, 2, 3] * copies
    assert set(table.values("text")) == {EVENTS[0]["text"]}
    assert not table.warnings


@pytest.mark.parametrize("prefix", ["", "Mar  1 10:00:00 edge ids[8]: "])
def test_a_line_cut_anywhere_is_named_and_invents_no_event(prefix):
    first, *rest = [prefix + line for line in LINES]
    for cut in range(len(prefix) + 1, len(first)):
        for lines, number in [
            ([first[cut:], *rest], 1),
            ([first[:cut], *rest], 1),
            ([rest[0], first[:cut], *rest[1:]], 2),
            ([*rest, first[:cut]], 4),
        ]:
            table = read("\n".join(lines))
            assert (table.values("n"), named_lines(table)) == ([1, 2, 3], [number]), lines


def test_pretty_objects_cut_anywhere():
    for cut in range(1, len(PRETTY[0])):
        for parts in ([PRETTY[0][cut:], *PRETTY[1:]], [*PRETTY[1:], PRETTY[0][:cut]]):
            table = read(log(parts))
            assert table.values("n") == [1, 2, 3], parts
            assert table.warnings


@pytest.mark.parametrize("gap", ["", "\0" * 40])
def test_an_event_written_straight_after_a_crash_is_kept(gap):
    table = read(log([LINES[1], LINES[0][:14] + gap + LINES[2], LINES[3]]))
    assert (table.values("n"), named_lines(table)) == ([1, 2, 3], [2])


def test_every_damaged_line_of_a_large_log_is_named():
    lines = LINES * 20_000
    damaged = [1, 2, 777, 30_000, 65_432, 80_000]
    for number in damaged:
        lines[number - 1] = "null" if number % 2 else LINES[0][:50]
    table = read(log(lines))
    assert (len(table), named_lines(table)) == (80_000 - len(damaged), damaged)


def test_a_code_fence_around_a_log_is_named():
    table = read(log(["```json", *LINES, "```"]))
    assert (len(table), named_lines(table)) == (4, [1, 6])


def test_a_column_of_text_that_mentions_json_stays_a_table():
    assert len(read('text\nhi {"a": 1}\nb\nc\n')) == 3


def test_a_containers_other_output_is_named():
    printed = ["Starting", *LINES, "Stopping"]
    table = read(log(json.dumps({"log": line + "\n", "stream": "stdout"}) for line in printed))
    assert (table.values("n"), named_lines(table)) == ([0, 1, 2, 3], [1, 6])


def test_a_journal_of_plain_text_is_read_as_it_is():
    table = read(log(json.dumps({"__CURSOR": "s", "MESSAGE": text}) for text in ["a"] * 9 + [LINES[0]]))
    assert len(table) == 10


@pytest.mark.parametrize(
    "text",
    [
        LINES[0][:30],
        log([LINES[0], *["oops"] * 5, LINES[1]]),
        "[\n" + log(LINES, after=",\n") + LINES[0][:30],
        '{"Records": [\n' + log(LINES, after=",\n") + LINES[0][:30],
        '{\n"Records": [\n' + log(LINES, after=",\n") + LINES[0][:30],
        json.dumps({"events": EVENTS})[:-40],
        json.dumps({"events": EVENTS}, indent=2)[:-40],
        log(LINES * 6_000 + ["oops"] * 10_001),
    ],
    ids=lambda text: str(len(text)),
)
def test_cut_documents_and_mostly_unreadable_files_are_refused(text):
    with pytest.raises(UnreadableError, match=r"line \d"):
        read(text)


@pytest.mark.parametrize(
    "text", ['id\tbody\n1\t{"n": 1}\n2\t{"n": 2}\n', 'id,body\n1,"{""n"": 1}"\n2,"{\n""n"": 2\n}"\n']
)
def test_a_table_with_json_in_its_cells_stays_a_table(text):
    assert read(text).values("id") == [1, 2]


@pytest.mark.parametrize("text", [log(LINES) + LINES[0][:9], "n,m\n0,1\n1,1\n2,1\n3,1\n4,1"])
def test_a_gzip_stream_still_being_written(text):
    stream = zlib.compressobj(wbits=31)
    table = read_table(stream.compress(text.encode()) + stream.flush(zlib.Z_SYNC_FLUSH))
    assert table.values("n") == [0, 1, 2, 3]
    assert f"ends early, at line {text.count(chr(10)) + 1}" in table.warnings[0]


def test_gzip_with_a_wrong_checksum_is_refused():
    with pytest.raises(UnreadableError, match="gzip data is damaged"):
        read_table(gzip.compress(log(LINES).encode())[:-8] + bytes(8))


@pytest.mark.parametrize("tail", ["", "{"])
def test_half_a_surrogate_pair(tail):
    table = read(r'{"a": "x\ud83d", "b": "\ude00\ud83d\ude00", "c": "\\ud83d"}' + f"\n{tail}")
    assert [table.values(name)[0] for name in "abc"] == ["x\ufffd", "\ufffd😀", r"\ud83d"]


@pytest.mark.parametrize("form", ['{"a": "zoë", "b": "x%s"}\n', "a,b\nzoë,x%s\n"])
@pytest.mark.parametrize(("stray", "shown"), [(b"\xff", "ÿ"), (b"\x81", "\x81"), (b"\xe9\x80", "é€")])
def test_a_stray_byte_changes_only_itself(form, stray, shown):
    table = read_table(form.encode() % stray)
    assert table.values("a") + table.values("b") == ["zoë", "x" + shown]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-32"])
def test_encodings(encoding):
    assert read_table('{"a": "“zoë” 5 €"}'.encode(encoding)).values("a") == ["“zoë” 5 €"]


@pytest.mark.parametrize(
    "form", [lambda x: f"[{','.join(x)}]", log, "".join], ids=["array", "lines", "joined"]
)
@pytest.mark.parametrize("small", [1, 40_000])
def test_long_integers_keep_their_digits(form, small):
    numbers = [10**20 + 1, 10**20 + 2, -(2**63) - 1, 10**400, 2**64 - 1, -(2**63), 1.2345678901234567e-5]
    events = [json.dumps({"id": n, "text": f"a {10**30}"}) for n in [0.5] * small + numbers]
    table = read(form(events))
    assert table.values("id")[small:] == [*map(str, numbers[:4]), *numbers[4:]]
    assert set(table.values("text")) == {f"a {10**30}"}
