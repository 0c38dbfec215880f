"""The benchmark's cases give DuckDB's answers at ten rows."""

from dataclasses import replace

import pytest

from bench import ranking
from bench.case import IN_ORDER
from bench.cases import CASES, registered_steps, require_cases
from bench.model import Failure
from bench.servers import VARIABLES
from bench.sweep import Settings, run_case

BY_NAME = {case.name: case for case in CASES}
FIXTURES = {"mariadb": "mysql", "postgresql": "postgres"}


@pytest.fixture
def run(samovar, tmp_path, tmp_path_factory):
    settings = Settings(tmp_path_factory.getbasetemp() / "bench-inputs", tmp_path, runs=1)
    return lambda case, **more: run_case(case, 10, settings, samovar.env | more)


def test_a_step_with_neither_a_case_nor_a_reason_is_refused():
    assert {"sort", "mail"} <= set(registered_steps())
    require_cases(["sort", "mail"])
    with pytest.raises(Failure, match="the step novel has no case"):
        require_cases(["sort", "novel"])


def test_names_are_unique():
    assert len(BY_NAME) == len(CASES)


@pytest.mark.parametrize("name", [case.name for case in CASES if case.server != "mongodb"])
def test_case(name, run, request):
    case, variables = BY_NAME[name], {}
    if case.server:
        variables = VARIABLES[case.server](request.getfixturevalue(FIXTURES[case.server]).url)
    result = run(case, **variables)
    assert result.failures == []
    assert len(result.wall) == 1 + len(case.imports)


@pytest.mark.parametrize("steps, results", [
    (["limit: 9"], ["FROM $out"]),
    (["repeat: if(id = 1, 3, 1)"], ["FROM $out"]),
    (["compute: {customer: id, id: customer}\nindependent: true"], ["FROM $out"]),
    (["sort: [id desc]"], [IN_ORDER]),
])
def test_wrong_rows_are_noticed(run, steps, results):
    result = run(replace(BY_NAME["format/csv"], steps=steps, results=results))
    assert "rows differ" in result.failures[0]


def test_saved_results_merge_and_rank_worst_first(tmp_path):
    def result(name, ours):
        seconds = {"YAML": ours, "DuckDB": 4}
        return ranking.Result(name, 10, 10, seconds, seconds, seconds, "DuckDB")

    ranking.save([result("fast", 100), result("slow", 8)], tmp_path / "old.json")
    ranking.save([result("fast", 0.125)], tmp_path / "new.json")
    merged = ranking.merge([tmp_path / "old.json", tmp_path / "new.json"])
    text = "\n".join(ranking.report(merged, by_cpu=False))
    assert "DuckDB: 4.00×, met" in text
    assert "1 of 2, the worst 0.50×, **missed**" in text
    assert text.index("| slow") < text.index("| fast")
