"""Collects .test files and the cmocka programs, and gives Python tests their fixtures."""

import pytest

from support import casefile
from support.databases import EVERY_DATABASE, use_database
from support.runner import BINARY, ROOT, SHARED, Samovar, fail, to_text
from support.settings import settings_for

pytest_plugins = ["support.databases", "support.serving"]


@pytest.fixture
def samovar(tmp_path, tmp_path_factory):
    """Runs the program in tmp_path: see support/runner.py."""
    runner = Samovar(tmp_path, tmp_path_factory.mktemp("scratch"))
    yield runner
    runner.check_sanitizers()


def pytest_generate_tests(metafunc):
    if "each_setting" in metafunc.fixturenames:
        metafunc.parametrize("each_setting", settings_for(metafunc.definition.name), indirect=True)


@pytest.fixture
def each_setting(request, samovar):
    """Repeats a Python test under each setting, as .test cases are repeated."""
    samovar.use_setting(request.param)


@pytest.fixture(scope="session")
def shared():
    """The folder of acceptance cases and real files, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("no acceptance folder: set SAMOVAR_SHARED")
    return SHARED


def pytest_collection_modifyitems(items):
    """The browser's tests are long, and if they came last one worker would be left with them."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/web/"))


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".test":
        return CaseFile.from_parent(parent, path=file_path)
    if file_path.suffix == ".c" and file_path.parent == ROOT / "tests/unit":
        return UnitProgram.from_parent(parent, path=file_path)
    return None


class FileItem(pytest.Function):
    """A test that takes fixtures like a Python one but is reported under its own file."""

    def reportinfo(self):
        return self.path, 0, self.name


class CaseFile(pytest.File):
    def collect(self):
        try:
            cases = casefile.parse(to_text(self.path.read_bytes()), self.nodeid)
        except casefile.FormatError as error:
            raise self.CollectError(str(error)) from error
        for case in cases:
            for kind in EVERY_DATABASE if "database" in case.fixtures else [None]:
                for setting in settings_for(case.name):
                    yield self.item(case, setting, kind)

    def item(self, case, setting, kind):
        def test(request, samovar):
            samovar.use_setting(setting)
            for name in case.fixtures:
                if name == "database":
                    use_database(request, kind)
                else:
                    request.getfixturevalue(name)
            casefile.play(case, samovar)

        variant = f"{kind}-{setting}" if kind else setting
        return FileItem.from_parent(self, name=f"{case.name} [{variant}]", callobj=test)


class UnitProgram(pytest.File):
    def collect(self):
        program = BINARY.parent / "unit" / self.path.stem

        def test(samovar):
            if not program.exists():
                fail(f"{program} is not built: run `make unit` or `make asan`")
            samovar.execute([program])

        yield FileItem.from_parent(self, name=self.path.stem, callobj=test)
