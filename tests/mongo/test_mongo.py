"""The MongoDB steps on a real server, which pymongo fills and inspects."""

import json
import os
import uuid
from datetime import datetime
from urllib.parse import urlsplit

import pytest
from bson import Decimal128, Int64, ObjectId, Regex
from pymongo import MongoClient

from docs.examples import Example
from docs.pages import find
from support.databases import scratch_server

pytestmark = pytest.mark.skipif("TEST_MONGODB" not in os.environ, reason="run by make test-all")

ID = "0123456789abcdef01234567"
DAY = datetime(2024, 1, 31, 9, 30, 0, 250000)


@pytest.fixture
def db(samovar, each_setting):
    port = urlsplit(scratch_server("mongodb")[0]).port
    name = f"test_{uuid.uuid4().hex[:12]}"
    samovar.env.update(URL=f"mongodb://127.0.0.1:{port}/{name}?appname={name}", PORT=str(port))
    with MongoClient("127.0.0.1", port) as client:
        yield client[name]
        client.drop_database(name)


def step(kind, collection, options=""):
    return f"{{{kind}_mongo: {collection}, connection: '${{env.URL}}', {options}}}"


def run(samovar, *steps, args=(), status=0):
    samovar.write("p.yml", "steps:\n" + "".join(f"  - {each}\n" for each in steps))
    return samovar.run("run", "p.yml", *args, status=status)


def stored(collection):
    return list(collection.find({}, {"_id": 0}))


def test_types_are_read_plainly_and_copied_exactly(samovar, db):
    document = {"_id": ObjectId(ID), "d": DAY, "n": Int64(2**53 + 1), "x": 2.0, "b": b"abc",
                "m": Decimal128("1.50"), "a": [None, True, {'é"': "\n"}], "r": Regex("a", "i")}
    db.a.insert_one(document)
    run(samovar, step("read", "a"), "{write: out.jsonl}")
    assert json.loads(samovar.read("out.jsonl"))["document"] == {
        **document, "_id": ID, "d": "2024-01-31T09:30:00.25Z", "b": "YWJj", "m": 1.5,
        "r": {"$regularExpression": {"pattern": "a", "options": "i"}}}
    run(samovar, step("read", "a", "extended: true"), step("write", "b", "fields: {$: document}"))
    assert db.b.find_one() == document


def test_queries_keep_parameters_as_values(samovar, db):
    name = """x", 'n': {$gt: 0}, "y": "\\"""
    db.a.insert_many([{"n": n, "name": name if n % 2 else "other", "d": DAY} for n in range(6)])
    args = ["-p", f"name={name}", "-p", "least=2"]
    tail = "{expand_json: document, columns: {n: int, name: text}}", "{write: out.csv}"
    query = "{name: ${name}, n: {$gte: ${least}}, d: {$gt: ISODate('2024-01-01T00:00:00Z')}}"
    run(samovar, step("read", "a", f'filter: "{query}", sort: "{{n: -1}}", projection: "{{n: 1}}"'),
        *tail, args=args)
    assert samovar.read("out.csv") == "n,name\n5,\n3,\n"
    stages = "[{$match: {name: '${name}'}}, {$group: {_id: null, n: {$sum: '$n'}}}]"
    run(samovar, step("read", "a", f'pipeline: "{stages}"'), *tail, args=args)
    assert samovar.read("out.csv") == "n,name\n9,\n"


def test_insert_nests_and_truncates(samovar, db):
    db.a.insert_one({"old": 1})
    run(samovar, "{values: [[1, x, 1.50, 2024-01-31, null]], columns: "
        "{n: int, 'a.b[1].c': text, m: 'decimal(5,2)', d: date, gone: text}}",
        step("write", "a", "truncate: true, indexes: [{keys: 'n,d:-1', unique: true}]"))
    assert stored(db.a) == [{"n": 1, "a": {"b": [None, {"c": "x"}]}, "m": Decimal128("1.50"),
                             "d": datetime(2024, 1, 31)}]
    assert db.a.index_information()["n_1_d_-1"]["unique"]


ROWS = "{values: [[1, 10], [2, 20], [2, 5], [3, null]], columns: {k: int, v: int}}"


@pytest.mark.parametrize("options, expected", [
    ("mode: replace", [{"k": 1, "v": 10}, {"k": 1}]),
    ("mode: update, all_matches: true", [{"k": 1, "v": 10, "o": 1}, {"k": 1, "v": 10}]),
    ("mode: update, upsert: true, fields: {k: k, v: {update: inc}, l: {column: v, update: push}}",
     [{"k": 1, "v": 11, "o": 1, "l": [10]}, {"k": 1}, {"k": 2, "v": 25, "l": [20, 5]}, {"k": 3}]),
])
def test_changes_by_key(samovar, db, options, expected):
    db.a.insert_many([{"k": 1, "v": 1, "o": 1}, {"k": 1}])
    run(samovar, ROWS, step("write", "a", f"key: k, {options}"))
    assert stored(db.a) == expected


def test_a_refused_row_stops_the_run_or_is_set_aside(samovar, db):
    steps = ROWS, step("write", "a", "truncate: true, fields: {_id: k, v: v}")
    assert "duplicate key" in run(samovar, *steps, status=1).stderr
    assert stored(db.a) == [{"v": 10}, {"v": 20}]
    samovar.shell("samovar run p.yml --rejects bad.jsonl || test $? = 3")
    assert stored(db.a) == [{"v": 10}, {"v": 20}, {}]
    assert samovar.read("bad.jsonl").count("\n") == 1


def test_signing_in_shows_no_password(samovar, db):
    db.command("createUser", "ada", pwd="p@ss/:w", roles=["readWrite"])
    run(samovar, ROWS, step("write", "a", "user: ada, password: 'p@ss/:w'"))
    wrong = step("write", "a", "user: ada, password: hunter2")
    message = run(samovar, ROWS, wrong, status=1).stderr
    assert "Authentication failed" in message and "hunter2" not in message
    assert db.a.count_documents({}) == 4


def test_a_lost_connection_fails_the_run(samovar, db):
    db.a.insert_many([{"n": n} for n in range(200)])
    admin = db.client.admin
    admin.command("configureFailPoint", "failCommand", mode="alwaysOn", data={
        "failCommands": ["getMore", "insert"], "closeConnection": True, "appName": db.name})
    try:
        for steps in [(step("read", "a"), "{write: out.jsonl}"), (ROWS, step("write", "a"))]:
            assert "socket error" in run(samovar, *steps, status=1).stderr
    finally:
        admin.command("configureFailPoint", "failCommand", mode="off")
    assert not (samovar.folder / "out.jsonl").exists()


def test_kettle_expands_an_array_and_pushes_to_one(samovar, db):
    db.a.insert_many([
        {"_id": ObjectId(ID), "k": 1.9, "d": DAY, "l": [{"v": "1.50"}, {"v": 2}]},
        {"k": 2, "l": []}, {"k": 3, "d": 1706693400250}, {"k": 9}])
    reads = "".join(
        f"<mongo_field><field_name>{name}</field_name><field_path>$.{path}</field_path>"
        f"<field_type>{kind}</field_type></mongo_field>"
        for name, path, kind in [("id", "_id", "String"), ("v", "l[*].v", "BigNumber"),
                                 ("k", "k", "Integer"), ("d", "d", "Date")])
    writes = "".join(
        f"<mongo_field><incoming_field_name>{name}</incoming_field_name>"
        f"<mongo_doc_path>{path}</mongo_doc_path><update_match_field>{key}</update_match_field>"
        f"<use_incoming_field_name_as_mongo_field_name>Y"
        f"</use_incoming_field_name_as_mongo_field_name>"
        f"<modifier_update_operation>{operation}</modifier_update_operation></mongo_field>"
        for name, path, key, operation in [("k", "", "Y", "N/A"), ("id", "", "N", "N/A"),
                                           ("d", "at", "N", "$set"),
                                           ("v", "l[0].m[0]", "N", "$push")])
    port = samovar.env["PORT"]
    samovar.write("steps", (
        f"MongoDbInput <hostname>127.0.0.1</hostname><port>{port}</port>"
        f"<db_name>{db.name}</db_name>"
        "<collection>a</collection><json_query>{k: {$lt: 5}}</json_query>"
        f"<output_json>N</output_json><mongo_fields>{reads}</mongo_fields>\n"
        f"MongoDbOutput <mongo_host>127.0.0.1</mongo_host><mongo_port>{port}</mongo_port>"
        f"<mongo_db>{db.name}</mongo_db><mongo_collection>b</mongo_collection><upsert>Y</upsert>"
        f"<modifier_update>Y</modifier_update><mongo_fields>{writes}</mongo_fields>\n"))
    samovar.shell("$ROOT/tests/kettle/chain.sh <steps")
    assert stored(db.b) == [
        {"k": 1, "at": {"d": DAY}, "l": [{"m": [{"v": "1.5"}]}, {"m": [{"v": "2.0"}]}]},
        {"k": 3, "at": {"d": DAY}}]


def test_tls_needs_a_trusted_certificate_for_that_server(samovar):
    url, folder = scratch_server("mongodb", "--tls")
    plain = f"mongodb://127.0.0.1:{urlsplit(url).port}/tls?serverSelectionTimeoutMS=9000&tls=true"
    trusted = f"{plain}&tlsCAFile={folder}/server.crt"
    samovar.write("a.csv", "n\n7\n")
    samovar.env["URL"] = trusted
    run(samovar, "{read: a.csv}", step("write", "a"))
    run(samovar, step("read", "a"), "{write: out.jsonl}")
    assert json.loads(samovar.read("out.jsonl"))["document"]["n"] == 7
    for samovar.env["URL"] in plain, trusted.replace("127.0.0.1", "localhost"):
        assert "TLS handshake failed" in run(samovar, step("read", "a"), status=1).stderr


def test_the_example_in_the_manual(samovar, db):
    db.orders.insert_many([{"_id": each, "status": each, "day": DAY, "address": {"city": "York"}}
                           for each in ["shipped", "open"]])
    example = Example(samovar, find("docs/databases.md", "params:"))
    for name in "shop", "reports":
        example.point(f"mongodb://localhost/{name}", samovar.env["URL"])
    example.run()
    assert [(each["order"], each["to"]) for each in stored(db.deliveries)] == [
        ("shipped", {"city": "York"})]
