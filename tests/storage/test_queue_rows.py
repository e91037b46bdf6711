"""Few rows are written one by one, and many in statements of several or by COPY."""

import pytest

from storage.queues.records import Frequency, Total


@pytest.mark.parametrize("count", [1, 49, 50, 123])
def test_any_number_of_rows_is_inserted_replaced_and_added_to(stores, count):
    first = [Frequency(n * 2**55 - 2**62, 1.0, 7, n or None, n, 0.0) for n in range(2 * count)]
    later = [each._replace(hours=2.5, quiet_hours=None) for each in first[count // 2 :]]
    with stores.queues.created("soc", {}) as rows:
        rows.frequencies.write("insert", first[:count])
        assert sorted(rows.frequencies.get(each.hash for each in first).values()) == first[:count]
        rows.frequencies.write("replace", later)
        assert sorted(rows.frequencies.find()) == first[: count // 2] + later
        for _ in range(2):
            rows.totals.write("add", (Total(n, "cases", "%s ?", n) for n in range(count)))
        assert sorted(rows.totals.find()) == [Total(n, "cases", "%s ?", 2 * n) for n in range(count)]
