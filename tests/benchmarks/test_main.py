from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from benchmarks import BENCHMARKS
from benchmarks import __main__ as program


def call(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        program.main(list(map(str, arguments)))
    return ended.value.code, *capsys.readouterr()


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_name_runs_its_module_with_the_options(name, capsys, monkeypatch, tmp_path):
    def module(path):
        assert find_spec(path)
        return SimpleNamespace(run=lambda *options: map(str, (path, *options)))

    monkeypatch.setattr(program, "import_module", module)
    code, out, _ = call(capsys, name, "--data", tmp_path, "--quick", "--device", "cpu")
    assert (code, out.splitlines()) == (0, [f"benchmarks.{name}", str(tmp_path), "True", "cpu"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sped"], "choose from align, "),
        (["paper"], "qae-studio bench paper"),
        (["align"], "needs --data"),
        (["scale", "--jobs", 2], "No such option"),
    ],
)
def test_a_wrong_call_names_its_cause(capsys, arguments, cause):
    code, _, err = call(capsys, *arguments)
    assert code == 2 and cause in err
