"""Known ways to repeat or lose rows through keys, history and retries."""

import threading

import pytest
from support.table_jobs import run, values

__all__ = ["run"]


def test_19_ranges_under_a_collation_give_each_row_once_in_order(server, run, each_setting):
    text = {"mysql": "varchar(9) collate utf8mb4_general_ci",
            "postgres": 'text collate "und-x-icu"'}
    server.sql(f"create table t (k {text[server.kind]});"
               "insert into t values ('Z1'), ('a1'), (null), ('c1'), ('1'), ('B1')")
    rows = [row[0] for row in run(server, {"read_table": "t", "split_by": "k", "readers": 4})]
    keys = ["1", "a1", "B1", "c1", "Z1"]
    assert rows == ([None, *keys] if server.kind == "mysql" else [*keys, None])


def test_21_a_null_in_a_key_matches_on_the_next_run(database, run):
    database.sql("create table t (shop int, variant int, v int)")
    for value in (10, 20):
        run(database, values([[1, None, value]], shop="int", variant="int", v="int"),
            {"upsert": "t", "key": ["shop", "variant"]})
    assert database.sql("select * from t") == [("1", None, "20")]


DIMENSION = {"dimension": "d", "key": ["k", "l"], "surrogate": "tk", "columns": ["v"],
             "date": "day",
             "valid_from": "since", "valid_to": "till", "deleted": "v is null"}


@pytest.fixture
def history(database, run):
    """Loads each list of (k, l, v, month) in a run of its own, and gives the versions."""
    database.sql("create table d (tk int, k varchar(9), l varchar(9), v varchar(9), since date, "
                 "till date)")

    def load(*runs, name="p"):
        for rows in runs:
            rows = [[*row[:3], f"2024-0{row[3]}-01"] for row in rows]
            run(database, values(rows, k="text", l="text", v="text", day="date"), DIMENSION,
                name=name)
        return [(*row[:3], int(row[3][6]), row[4] and int(row[4][6]))
                for row in database.sql("select k, l, v, since, till from d order by since, tk")]
    return load


def test_22_a_null_natural_key_is_one_member(history):
    assert history(*[[(None, "l", "x", 1)]] * 3) == [(None, "l", "x", 1, None)]


def test_23_a_deleted_member_that_returns_opens_again(history):
    assert history([("k", "l", "A", 1)], [("k", "l", None, 2)], [("k", "l", "A", 3)]) == [
        ("k", "l", "A", 1, 2), ("k", "l", "A", 3, None)]


def test_24_compound_keys_do_not_collide(history):
    keys = [("ab", "c"), ("a", "bc"), ("a|", "b"), ("a", "|b")]
    assert history([(*key, "A", 1) for key in keys], [("ab", "c", "B", 2)]) == [
        ("ab", "c", "A", 1, 2), *((*key, "A", 1, None) for key in keys[1:]),
        ("ab", "c", "B", 2, None)]


def test_25_of_two_changes_at_one_time_the_later_row_wins(history):
    assert history([("k", "l", "A", 1)], [("k", "l", "B", 2), ("k", "l", "C", 2)]) == [
        ("k", "l", "A", 1, 2), ("k", "l", "B", 2, 2), ("k", "l", "C", 2, None)]


def test_25_two_loads_at_once_open_one_version(history):
    history([("k", "l", "A", 1)])
    loads = [threading.Thread(target=history, args=[[("k", "l", "B", 2)]], kwargs={"name": name})
             for name in "pq"]
    for load in loads:
        load.start()
    for load in loads:
        load.join()
    assert history() == [("k", "l", "A", 1, 2), ("k", "l", "B", 2, None)]


@pytest.mark.parametrize("order", ["ACB", "CAB"])
def test_26_late_rows_take_their_place_in_history(history, order):
    assert history(*([("k", "l", value, " ABC".index(value))] for value in order)) == [
        ("k", "l", "A", 1, 2), ("k", "l", "B", 2, 3), ("k", "l", "C", 3, None)]


def test_28_a_refused_row_leaves_nothing_and_a_second_try_repeats_nothing(database, run):
    database.sql("create table t (id int check (id <> 7)); create table u (id int)")
    rows = values([[n] for n in range(1, 11)], id="int")
    small = {"SAMOVAR_BLOCK_SIZE": "1"}
    run(database, rows, {"insert": "u"}, {"upsert": "t", "key": "id"}, status=1, env=small)
    assert database.sql("select count(*) from u union all select count(*) from t") == [("0",)] * 2
    run(database, rows, {"insert": "u"}, env=small)
    assert database.sql("select count(*), count(distinct id) from u") == [("10", "10")]


def test_28_a_deadlock_in_the_middle_of_a_load_repeats_nothing(postgres, run):
    postgres.sql("""create table t (id int); create sequence tries;
        create function fail_once() returns trigger language plpgsql as $$ begin
            if new.id = 7 and nextval('tries') = 1 then raise deadlock_detected; end if;
            return new; end $$;
        create trigger once before insert on t for each row execute function fail_once()""")
    steps = [values([[n] for n in range(1, 11)], id="int"), {"write_table": "t"}]
    run(postgres, *steps, status=1, env={"SAMOVAR_BLOCK_SIZE": "1"})
    assert postgres.sql("table t") == []
    run(postgres, *steps)
    assert postgres.sql("table t") == [(str(n),) for n in range(1, 11)]


def test_30_a_wrong_password_is_a_failure(samovar, server):
    wrong = server.url.replace(f":{server.parts.password}@", ":wrong@")
    samovar.write("in.csv", "n\n1\n")
    assert "password" in samovar.run("load", "in.csv", "--to", wrong, status=1).stderr
