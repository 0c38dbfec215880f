"""The hostile settings are really in force, in the program and in what it starts."""

from support.settings import SETTINGS, settings_for


def test_a_child_jvm_gets_the_locale_and_the_zone(samovar):
    samovar.use_setting("hostile")
    samovar.write("job.yml", "job:\n  - shell: locale decimal_point; date -d 2024-07-01 +%Z;"
                             " java -XshowSettings:properties -version 2>&1 | grep user.language\n")
    result = samovar.run("run", "job.yml")
    said = result.stdout + result.stderr
    assert ",\n" in said and "EDT" in said and "user.language = tr" in said


def test_seeds_take_a_case_through_every_setting(monkeypatch):
    monkeypatch.delenv("TEST_SETTINGS", raising=False)
    seen = set()
    for seed in range(len(SETTINGS) - 1):
        monkeypatch.setenv("TEST_SEED", str(seed))
        seen.update(settings_for("a case"))
    assert seen == set(SETTINGS)
