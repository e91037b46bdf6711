import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest import write_csv


def rows_of(data):
    return list(csv.reader(io.StringIO(data.decode(), newline="")))


def test_numbers_booleans_and_missing_values():
    columns = {
        "p": np.array([0.25, np.nan]),
        "go": [True, False],
        "n": [-3, None],
        "x": [-np.inf, ["a", "b"]],
    }
    assert write_csv(columns) == b'p,go,n,x\n0.25,true,-3,-inf\n,false,,"a,b"\n'


def test_no_rows_and_empty_rows():
    assert write_csv({"a": []}) == b"a\n"
    assert rows_of(write_csv({"a": [None, 2**70]})) == [["a"], [""], [str(2**70)]]


@pytest.mark.parametrize("text", ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1"])
def test_formulas_stay_text(text):
    assert rows_of(write_csv({text: [text]})) == [["'" + text]] * 2


def test_signed_numbers_are_not_formulas():
    assert write_csv({"x": ["-1.5", "-"]}) == b"x\n-1.5\n-\n"


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text('a,;"\n\r\t é').map("a".__add__)))
def test_text_reads_back(texts):
    assert rows_of(write_csv({"x": texts, "y": texts}))[1:] == [[text, text] for text in texts]
