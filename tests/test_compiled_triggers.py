"""The compiled triggers are kept from one run to the next."""

import pytest

from tracelens.index import scanner
from tracelens.storage import compiled


@pytest.fixture
def installation(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "BESIDE_THE_BYTECODE", tmp_path / "package/__pycache__/triggers")
    monkeypatch.setattr(compiled, "_may_write_at_home", False)
    return tmp_path / "package"


@pytest.fixture
def compilations(monkeypatch):
    made, compile_patterns = [], scanner._compile
    monkeypatch.setattr(scanner, "_compile", lambda *given: made.append(given[0]) or compile_patterns(*given))
    return made


def hits_in_a_new_run(pattern="need+le"):
    return scanner.compiled.__wrapped__((pattern,)).scan(b"a needle", 0).offsets.tolist()


def test_they_are_compiled_once_and_again_when_they_change_or_are_damaged(installation, compilations):
    installation.mkdir()
    assert (hits_in_a_new_run(), hits_in_a_new_run(), len(compilations)) == ([7], [7], 1)
    (entry,) = compiled.BESIDE_THE_BYTECODE.iterdir()
    entry.write_bytes(entry.read_bytes()[:-9] + bytes(9 * [1]))
    assert (hits_in_a_new_run(), hits_in_a_new_run("a n"), len(compilations)) == ([7], [2], 3)


@pytest.mark.parametrize("may_write", [True, False])
def test_with_another_users_installation_they_go_to_the_cache(installation, compilations, tmp_path, may_write):
    installation.write_text("no folder can be made here")
    compiled.allow_writing_at_home(may_write)
    assert hits_in_a_new_run() == hits_in_a_new_run() == [7]
    assert (len(compilations), (tmp_path / "cache").exists()) == ((1, True) if may_write else (2, False))


def test_what_hyperscan_will_not_load_is_compiled(monkeypatch):
    monkeypatch.setattr(scanner, "stored_or_made", lambda *_: b"for another processor")
    assert hits_in_a_new_run() == [7]
