"""Inputs and pipelines of shapes that the headline workloads do not have."""

from dataclasses import replace

from bench.case import IN_ORDER, Case
from bench.cases.data import CITY, ORDERS, STOCK
from bench.cases.formats import TINY
from bench.inputs import Input

KINDS = (("int", "#{}(100000)"), ("text", "'v' || #{}(1000)"), ("decimal(8,2)", "#{}(9999) * 0.01"))
WIDE = Input("wide.csv", ", ".join(f"c{n}: {KINDS[n % 3][0]}" for n in range(300)),
             ", ".join(KINDS[n % 3][1].format(n) for n in range(300)))
SPARSE = Input("sparse.csv", "id: int, " + ", ".join(f"c{n}: {KINDS[n % 3][0]}" for n in range(30)),
               "i, " + ", ".join(f"if(#{n + 100}(20) = 0, {KINDS[n % 3][1].format(n)}, NULL)"
                                 for n in range(30)))
LONG = Input("long.csv", "id: int, body: text", "i, repeat(md5(i::TEXT) || ' ', 10 + #1(100))")
WORDS = "['Привет', '数据仓库', 'Ελλάδα', 'Überfluß', 'こんにちは', 'مرحبا', 'çağrı 🙂', 'Éléphant']"
FOREIGN = Input("phrases.csv", "id: int, phrase: text",
                f"i, concat_ws(' ', {WORDS}[1 + #1(8)], {WORDS}[1 + #2(8)], #3(100000))")
QUOTED = Input("quoted.csv", "id: int, said: text, place: text",
               f"""i, '"' || #1(999) || '", she said,' || chr(10) || '"no"', {CITY}[1 + #2(8)] """
               """|| ', "old" town'""", options="(FORCE_QUOTE *)")
DOUBLES = Input("readings.csv", "moment: timestamp, x: double, y: double",
                "TIMESTAMP '2024-01-01' + to_seconds(#1(31000000)), 1 + #2(1000000000) / 7, "
                "1 + #3(100000) / 100")
# Half of the rows have one key, a quarter the next thousand, and the rest are spread out.
SKEWED = Input("skewed.csv", "id: int, amount: int",
               "[0, 0, #1(1000) % $rows, #2($rows)][1 + #3(4)], #4(100)")
MEMBERS = Input("members.csv", "code: text, size: int32", "'M' || i, #1(1000)")
VISITS = Input("visits.csv", "id: int, code: text", "i, 'M' || #1($rows)", "$rows // 2")


def shuffled(salt: int, *members: str) -> str:
    """SQL for a JSON object whose members, which are SQL, start at a random one."""
    return (f"'{{' || array_to_string(list_select([{', '.join(members)}], "
            f"[[1, 2, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]][1 + #{salt}(4)]), ',') || '}}'")


def nested(depth: int) -> str:
    inner = nested(depth + 1) if depth < 8 else "'null'"
    return shuffled(depth, f"""'"n":' || #{depth + 20}(1000)""",
                    f"""'"tag":"t' || #{depth + 40}(99) || '"'""", f"""'"sub":' || {inner}""")


DEEP_TYPE = "struct(n bigint, sub " * 6 + "struct(n bigint, tag text)" + ")" * 6
DEEP = Input(
    "deep.jsonl", "doc: text", nested(1), line="doc",
    ours="read_json: deep.jsonl\ncolumns: {n: int, sub.sub.sub.n: int, "
         f"{'sub.' * 7}n: int, {'sub.' * 7}tag: text}}",
    theirs=f"read_ndjson('deep.jsonl', columns = {{n: bigint, sub: '{DEEP_TYPE}'}})")
CHAIN = [step for n in range(50)
         for step in (f"compute: {{amount: (amount + id + {n}) % 1009}}", f"filter: amount <> {n}")]
CHAIN_SQL = "WITH s0 AS (FROM $stock), " + ", ".join(
    f"s{n + 1} AS (FROM (SELECT id, city, (amount + id + {n}) % 1009 AS amount FROM s{n}) "
    f"WHERE amount <> {n})" for n in range(50)) + " FROM s50"
# Pushed down, the filters would repeat all the arithmetic before them.
NO_PUSHDOWN = "SET disabled_optimizers = 'filter_pushdown';"
HASH_THE_RIGHT = "SET disabled_optimizers = 'join_order,build_side_probe_side';"

CASES = [
    Case("wide_csv", [WIDE], [], "FROM $wide", share=0.02),
    Case("wide_jsonl", [replace(WIDE, file="wide.jsonl", options="(FORMAT json)")], [],
         "FROM $wide", share=0.005),
    Case("wide_table", [WIDE], ["write_table: wide"], "CREATE TABLE wide AS FROM $wide", out="",
         results=["FROM wide"], share=0.005),
    Case("long_text", [LONG], ["compute: {body: upper(body)}"],
         "SELECT id, upper(body) FROM $long", share=0.02),
    Case("non_ascii", [FOREIGN], ["compute: {phrase: lower(phrase), n: length(phrase), "
                                  "part: \"substr(phrase, 3, 5)\"}"],
         "SELECT id, lower(phrase) p, length(p), substr(p, 3, 5) FROM $phrases", share=0.3),
    Case("non_ascii_sort", [FOREIGN], ["sort: [phrase, id]"], "FROM $phrases ORDER BY phrase, id",
         results=[IN_ORDER], share=0.3),
    Case("quoted", [QUOTED], [], "FROM $quoted", share=0.5),
    Case("mostly_null", [SPARSE], [], "FROM $sparse", share=0.3),
    Case("doubles_and_times", [DOUBLES], ["compute: {x: x * y}"],
         "SELECT moment, x * y AS x, y FROM $readings", share=0.3,
         results=["SELECT moment, x::DOUBLE, y::DOUBLE FROM $out"]),
    Case("deep_json", [DEEP], [],
         f"SELECT n, sub.sub.sub.n, {'sub.' * 7}n, {'sub.' * 7}tag FROM $deep", share=0.1),
    Case("json_array", [replace(ORDERS, file="orders.json", options="(FORMAT json, ARRAY true)")],
         [], "FROM $orders"),
    Case("tiny_files", [TINY], [], "FROM $tiny", share=0.01),
    Case("gzip_jsonl", [replace(ORDERS, file="orders.jsonl.gz", options="(FORMAT json)")], [],
         "FROM $orders", share=0.3),
    Case("skewed_group", [SKEWED], ["group: [id]\naggregate: {n: count(*), total: sum(amount)}"],
         "SELECT id, count(*), sum(amount) FROM $skewed GROUP BY ALL"),
    Case("skewed_join", [SKEWED, STOCK], ["join: skewed\non: id", "select: [id, city, amount_1]"],
         "SELECT id, city, skewed.amount FROM $stock JOIN $skewed USING (id)", share=0.3),
    Case("huge_lookup", [MEMBERS, VISITS], ["lookup: members\non: code"],
         f"{HASH_THE_RIGHT}SELECT id, code, size FROM $visits LEFT JOIN $members USING (code)",
         share=2),
    Case("huge_dimension", [MEMBERS],
         ["star:\ndimensions: {dim_member: {key: code, columns: size}}"],
         "CREATE TABLE dim_member AS SELECT row_number() OVER () member_key, * "
         "FROM (SELECT code, last(size) size FROM $members GROUP BY ALL)", out="", share=2,
         results=["SELECT code, size FROM dim_member"]),
    Case("hundred_steps", [STOCK], CHAIN, NO_PUSHDOWN + CHAIN_SQL, share=0.3),
]
