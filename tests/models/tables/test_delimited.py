import numpy as np
import pytest

from models.tables import read_table
from solver.errors import InvalidError, UnreadableError

both_sizes = pytest.mark.parametrize("copies", [1, 3000], ids=["small", "large"])

ZEEK = """#separator \\x09
#empty_field\t(empty)
#unset_field\t-
#fields\tts\tid.resp_p\tlocal\tservice\tduration
#types\ttime\tport\tbool\tstring\tinterval
{rows}#close\t2024-01-01-00-00-00
"""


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
    with pytest.raises(InvalidError, match=r"'10\.094' in row 1, which may mean 10094 or 10\.094"):
        read_table(b"id;age\na;87\nb;10.094\nc;1.433\n").numbers(["age"])


def test_a_header_with_brackets_is_csv_whatever_the_declared_type():
    assert read_table(b"size,char_[\n1,2\n", "application/json").numbers(["char_["]).tolist() == [[2]]


def test_an_ambiguous_comma_is_not_guessed():
    with pytest.raises(InvalidError, match=r"'1,234' in row 1, which may mean 1234 or 1\.234"):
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
        ("1\n", "has 1 cells"),
        ("1,x,y\n", "has 3 cells"),
        ('1,"open\n2,x\n', "quoted cell"),
        ('1,"cut', "quoted cell"),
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


@both_sizes
def test_zeek_log(copies):
    table = read(ZEEK.format(rows='1.5\t80\tT\t"x\t0.25\n2.5\t53\tF\t(empty)\t-\n' * copies))

    assert table.names == ["ts", "id.resp_p", "local", "service", "duration"]
    assert table.strings("service") == ['"x', None] * copies
    assert table.categories("local")[1] == ["false", "true"]
    np.testing.assert_array_equal(table.numbers(["local", "duration"]), [[1, 0.25], [0, np.nan]] * copies)


def test_zeek_logs_may_be_joined_if_their_fields_agree():
    log = ZEEK.format(rows="1.5\t80\tT\thttp\t0.25\n")
    assert len(read(log + log)) == 2
    with pytest.raises(UnreadableError, match="different #fields"):
        read(log + log.replace("service", "query"))


def test_a_short_zeek_row_is_named_by_its_line():
    with pytest.raises(UnreadableError, match="Line 6 has 2 cells, but the header on line 4"):
        read(ZEEK.format(rows="1.5\t80\n"))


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
