import numpy as np
import pytest

from core.errors import InvalidError, UnreadableError
from ingest import read_table
from ingest.formats.delimited.reader import read_delimited
from ingest.payload import Decoded

both_sizes = pytest.mark.parametrize("copies", [1, 3000], ids=["small", "large"])


def read_csv(text, columns=None):
    return read_delimited(Decoded(text, text.encode()), columns)


def read(text):
    return read_table(text.encode())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n0,5\n0,75\n", [0.5, 0.75]),
        ("x;y\n1,234;a\n", [1.234]),
        ("x;y\n1.234;0.5\n", [1.234]),
        ("x;y\n1.234;0,5\n", [1234]),
        ("x;y\n1,234;0.5\n", [1234]),
        ('x,y\n"1,234",0.5\n', [1234]),
        ("x\ty\n0,5\ta\n", [0.5]),
        ("x;y\n1'234.5;a\n", [1234.5]),
        ("x;y\n1,5E-3;a\nInfinity;b\n", [0.0015, np.inf]),
        (",x\n0,5\n1,6\n", [5, 6]),
        ("x,y\n1,2,\n3,4,\n", [1, 3]),
        ("x,y,\n1,2\n3,4\n", [1, 3]),
        ("word,x\nhello,1\nworld,1\ntotal,1\n", [1, 1, 1]),
    ],
)
def test_numbers(text, expected):
    assert read(text).numbers(["x"]).ravel().tolist() == expected


def test_an_ambiguous_point_between_semicolons_is_not_guessed():
    with pytest.raises(InvalidError, match=r"'10\.094' on line 3, which may mean 10094 or 10\.094"):
        read_table(b"id;age\na;87\nb;10.094\nc;1.433\n").numbers(["age"])


def test_a_header_with_brackets_is_csv_whatever_the_declared_type():
    assert read_table(b"size,char_[\n1,2\n", "application/json").numbers(["char_["]).tolist() == [[2]]


def test_an_ambiguous_comma_is_not_guessed():
    with pytest.raises(InvalidError, match=r"'1,234' on line 3, which may mean 1234 or 1\.234"):
        read('x,y\n5,a\n"1,234",b\n').numbers(["x"])


def test_addresses_and_lists_are_not_numbers():
    assert read("ip;x\n192.168.100.200;0,5\n").values("ip") == ["192.168.100.200"]
    assert read('ports,x\n"22,80",0.5\n').values("ports") == ["22,80"]


def test_the_bad_cell_is_named_among_decimal_commas():
    with pytest.raises(InvalidError, match="row 2 has 'oops'"):
        read("x;y\n0,5;a\n1,5;b\noops;c\n").numbers(["x"])


@both_sizes
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1\n2,x\n", "has 1 cells"),
        ("1,x,y\n", "has 3 cells"),
        ('1,"open\n2,x\n', "quoted cell"),
    ],
)
def test_a_broken_row_is_named_by_its_line(row, cause, copies):
    with pytest.raises(UnreadableError, match=f"[Ll]ine {2 * copies + 2} .*{cause}"):
        read("n,text\n" + "1,a\n2,b\n" * copies + row)


@both_sizes
def test_quotes_that_quote_nothing_are_kept(copies):
    assert read("n,text\n" + '1,5" disk\n' * copies).strings("text") == ['5" disk'] * copies
    tsv = "n\ttext\n" + '1\t"Hi\n2\t"No" she said\n' * copies
    assert read(tsv).strings("text") == ['"Hi', '"No" she said'] * copies


def test_stray_quotes_far_apart_do_not_swallow_the_rows_between():
    rows = '1,"two\nlines"\n' * 30_000
    assert len(read("n,text\n" + rows)) == 30_000
    with pytest.raises(UnreadableError, match=r"line 60002 .*quoted cell"):
        read("n,text\n" + rows + '2,"open\n' + "3,x\n" * 100_000 + '4,5" disk, too\n')


def test_a_cell_may_be_longer_than_a_block():
    assert len(read('n,text\n1,a\n2,"' + "word\n" * 600_000 + '"\n').strings("text")[1]) == 3_000_000


@pytest.mark.parametrize("text", ["0,tcp,5,7\n1,udp,6,8\n", "1,5\n2,6\n", "0.5\n0.7\n"])
def test_a_missing_header_is_refused(text):
    with pytest.raises(UnreadableError, match="Add a header row"):
        read(text)


def test_columns_may_be_numbered():
    assert len(read("0,1,2,label\n1,0,2,a\n")) == 1
    assert read("0,1,2,label\n5,6,7,a\n").names == ["0", "1", "2", "label"]


def test_a_row_of_units_is_refused():
    with pytest.raises(UnreadableError, match=r"Line 2 .* units"):
        read("host,size,time\n,kB,ms\na,1,2\nb,3,4\n")


def test_a_header_alone_is_an_empty_table():
    table = read("a,b\n")
    assert (len(table), table.names, table.numbers(["a"]).shape) == (0, ["a", "b"], (0, 1))


def test_repeated_columns_that_differ_are_refused_only_when_used():
    table = read("a,b,a\n1,2,3\n")
    assert table.values("b") == [2]
    with pytest.raises(InvalidError, match="Columns 1 and 3 are both named 'a'"):
        table.numbers(["a"])


def test_a_repeated_column_answers_to_the_name_that_pandas_gives_it():
    table = read("a,b,a\n1,2,1\n")
    assert (table.find("a.1"), table.find("b.1")) == ("a", None)


def test_numbers_are_a_writable_array_as_the_kernels_expect():
    assert read_table(b"a,b\n1,2\n3,4\n").numbers(["a", "b"]).flags.writeable


@pytest.mark.parametrize("title", ["", "Alerts\n"])
@pytest.mark.parametrize(("separator", "inside"), [(",", "|"), (",", ";"), (";", ","), ("\t", ",")])
def test_a_field_of_lists_does_not_decide_the_separator(title, separator, inside):
    message = inside.join(["CEF:0", "vendor", "product", "v1", "scan", "port scan", "high", "src=a"])
    table = read(f"{title}id{separator}message\n" + f"a1{separator}{message}\n" * 5)
    assert table.names == ["id", "message"]
    assert table.strings("message") == [message] * 5


@both_sizes
def test_joined_files_may_each_have_a_byte_order_mark(copies):
    file = '\ufeff"host","user"\r\n' + "web,root\r\n" * copies
    assert read(file * 2).strings("host") == ["web"] * 2 * copies


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("score", ["0.5", "1"])
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("ports", ["80,443", "22"]),
        ("ports", ["101,102,103"]),
        ("EventIDs", ["4624,4625"]),
        ("dest_port", ["81,444"]),
        ("open", ["22,80", "135,139,445"]),
        ("open", ["81,444", "81,8081,444"]),
        ("open", ["81,444", "8080"]),
    ],
)
def test_lists_of_numbers_stay_lists(name, cells, score, separator):
    table = read(f"{name}{separator}p\n" + "".join(f'"{cell}"{separator}{score}\n' for cell in cells))
    assert table.values(name) == cells
    assert table.values("p") == [float(score)] * len(cells)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("x", ["1,234,567", "80,443"], [1234567, 80443]),
        ("source.bytes", ["80,443", "-", "-"], [80443, None, None]),
        ("destination.port", ["8,080", "443"], [8080, 443]),
        ("x", ["3,130", "87"], [3130, 87]),
    ],
)
def test_thousands_are_numbers(name, cells, expected):
    assert read(f"{name},y\n" + "".join(f'"{cell}",a\n' for cell in cells)).values(name) == expected


@both_sizes
@pytest.mark.parametrize(
    ("tail", "more", "reason"),
    [
        ("c,x", 0, "cut short"),
        ("c,x\n\n", 0, "cut short"),
        ('c,x,"half', 0, "cut short"),
        ("c,x" + "\0" * 99, 0, "cut short"),
        ("c,x" + "\0" * 99 + "d,x,3\n", 1, "cut short"),
        ("c,xhost,user,n\nd,x,3\n", 1, "cut short"),
        ("chost,user,n\nd,x,3\n", 1, "cut short"),
        ("host,user,n\nd,x,3\n", 1, "repeat of the header"),
        ("# rotated\nd,x,3\n", 1, "comment"),
        ("-,-,-\nd,x,3\n", 1, "comment"),
    ],
    ids=range(10),
)
def test_a_line_that_is_no_whole_event_is_left_out_and_named(tail, more, reason, copies):
    table = read_csv("host,user,n\n" + "a,x,1\nb,y,2\n" * copies + tail)
    assert table.values("host") == ["a", "b"] * copies + ["d"] * more
    (warning,) = table.warnings
    assert reason in warning
    assert warning.endswith(f": line {2 * copies + 2}.")


@both_sizes
def test_a_file_cut_anywhere_keeps_its_whole_events(copies):
    start, last = "id,note,n\n" + '1,"a, b",5\n' * copies, '2,"two\nlines","7"'
    for length in range(1, len(last)):
        table = read(start + last[:length])
        assert table.values("n")[:copies] == [5] * copies
        assert len(table) + len(table.warnings) == copies + 1


def test_an_event_that_mimics_the_header_is_an_event():
    assert read("host,user,p\nuser,host,0.5\nweb,root,0.1\n").values("host") == ["user", "web"]


def test_titles_and_totals_are_named():
    table = read("Alerts\n\nhost,n,m\na,1,1\nb,2,1\nTotal,3,2\n")
    assert table.warnings == ["Left out as a title, comment or total: line 1, line 6."]


@both_sizes
@pytest.mark.parametrize("second", ["n,user,host\n3,z,c\n", "HOST,new,user,n\nc,q,z,3\n"])
def test_joined_files_may_have_other_columns(second, copies):
    table = read("host,user,n\n" + "a,x,1\n" * copies + second)
    assert table.values("host") == ["a"] * copies + ["c"]
    assert table.values("n") == [1] * copies + [3]


@both_sizes
@pytest.mark.parametrize("comma", ["", ","])
def test_event_viewer_does_not_name_its_last_column(comma, copies):
    rows = 'Error,3/1/2026 10:00:00 AM,Disk,7,None,"Bad block.\r\n\r\nDevice: 0, 1"\r\n' * copies
    table = read(f"Level,Date and Time,Source,Event ID,Task Category{comma}\r\n{rows}")
    assert table.values("Event ID") == [7] * copies
    assert table.values("Message")[-1].startswith("Bad block.")


@pytest.mark.parametrize(
    "text",
    [
        '#TYPE System.Diagnostics.EventLogEntry\r\n"url_length"\r\n"7"\r\n',
        '#TYPE Selected.System.Object\r\n"host","url_length"\r\n"a","7"\r\n',
        "sep=;\r\na,b,c;url_length\r\nd,e,f;7\r\n",
        "host,URL length\na,7\n",
        "host,url_length\n\0\0\0a,7\n\0\0\0",
    ],
)
def test_exports_that_lose_nothing_have_no_warning(text):
    table = read_csv(text)
    assert (table.values("url_length"), table.warnings) == ([7], [])


@pytest.mark.parametrize("text", ["1,x\n2,y\n", "1;x\n2;y\n", "B,a\nx,1\ny,2\n", "z\n1,x\n2,y\n"])
def test_columns_name_the_fields_of_a_file_without_a_header(text):
    assert read_csv(text, ["a", "b"]).values("a") == [1, 2]


@pytest.mark.parametrize("zeros", [1, 3, 40, 4096])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_zero_bytes_between_the_first_rows_are_padding(zeros, end):
    text = (end + "\0" * zeros).join(["a,b", "1,2", "3,4", "5,6"])
    assert read_table(text.encode()).numbers(["a", "b"]).tolist() == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(("count", "length"), [(6, 1_500_000), (3, 200_000), (9000, 150)])
def test_rows_are_whole_wherever_the_blocks_end(count, length):
    texts = [f"t{row}" + "x" * (length + row % 7) for row in range(count)]
    table = read("id,text\n" + "".join(f"{row},{text}\n" for row, text in enumerate(texts)))
    assert table.strings("text") == texts
    assert table.numbers(["id"]).ravel().tolist() == list(range(count))
    assert table.values("text", [count - 1, 0, 2]) == [texts[-1], texts[0], texts[2]]


@pytest.mark.parametrize("count", [4000, 6000])
def test_of_several_bad_columns_the_first_is_named(count):
    names = [f"x{number}" for number in range(60)]
    last = ",".join("bad" if number in (29, 30, 59) else "1" for number in range(60))
    table = read("\n".join([",".join(names), *[",".join("1" * 60)] * count, last]))
    with pytest.raises(InvalidError, match=f"'x29' must be a number, but row {count}"):
        table.numbers(names)


@pytest.mark.parametrize("count", [6000, 90_000])
def test_a_line_break_in_a_cell_is_kept_wherever_a_block_ends(count):
    cell = "Logon\r\nfailed\r\nfor\r\nroot"
    for shift in range(0, 60, 1 if count < 10_000 else 2):
        table = read(f"id,text\r\n{'0' * (shift + 1)},first\r\n" + f'1,"{cell}"\r\n' * count)
        assert set(table.column("text").distinct()[1]) == {"first", cell}
