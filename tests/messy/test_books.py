"""What only workbooks have: formats that show zeros, and a sample that is counted in rows."""

from support.saving import workbook

TARGET = ["--table", "t", "--to", "sqlite:t.db"]


def load(samovar, lines, *flags, **expected):
    samovar.write("a.xlsx", workbook([lines]))
    return samovar.run("load", "a.xlsx", *TARGET, *flags, **expected).stderr


def rows(samovar, where="true"):
    return samovar.query(f"select * from t where {where}", "--on", "sqlite:t.db")


def test_zeros_that_a_format_shows_are_kept(samovar):
    load(samovar, [["zip", "n"], [(99501, 3), (12345, 3)], [(501, 3), (99999, 3)]])
    assert rows(samovar) == [("99501", 12345), ("00501", 99999)]


def test_a_row_of_totals_is_not_counted_as_data(samovar):
    lines = [["item", "n"], ["a", 1], ["b", 2], ["Total", 3]]
    error = load(samovar, lines, status=1)
    assert "row 4" in error and "--totals" in error
    load(samovar, lines, "--totals", "skip")
    assert rows(samovar) == [("a", 1), ("b", 2)]


def test_ambiguous_text_is_named_and_can_be_settled(samovar):
    lines = [["k", "day"], [1, "01/02/2024"]]
    assert "'01/02/2024' can be read in two ways" in load(samovar, lines)
    assert rows(samovar) == [(1, "01/02/2024")]
    load(samovar, lines, "--replace", "--date-order", "day-first")
    assert rows(samovar) == [(1, "2024-02-01")]


def test_a_value_after_the_sample_is_refused_by_a_reader_and_kept_by_load(samovar):
    load(samovar, [["n"], *[[1]] * 20_001, ["007"]])
    assert rows(samovar, "n <> '1'") == [("007",)]
    samovar.write("p.yml", "steps:\n  - read: a.xlsx\n  - write: out.csv\n")
    assert "row 20003" in samovar.run("run", "p.yml", status=1).stderr


def test_a_cell_outside_the_table_is_not_dropped(samovar):
    samovar.write("a.xlsx", workbook([[["n"], [1]]]))
    samovar.write("b.xlsx", workbook([[["n", "note"], [2, "late"]]]))
    samovar.write("p.yml", "steps:\n  - read: '*.xlsx'\n  - write: out.csv\n")
    assert "'late' is outside the table" in samovar.run("run", "p.yml", status=1).stderr
