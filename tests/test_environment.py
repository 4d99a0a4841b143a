from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """The set-up on Linux, for an empty .venv, with its commands listed instead of run."""
    monkeypatch.syspath_prepend(ROOT / "scripts")
    module = import_module("environment")
    (tmp_path / "pyvenv.cfg").touch()
    monkeypatch.setattr(module, "VENV", tmp_path)
    monkeypatch.setattr(module.sys, "platform", "linux")
    monkeypatch.setattr(module, "commands", [], raising=False)
    monkeypatch.setattr(module, "no_wheel_for", None, raising=False)

    def run(command, **options):
        module.commands.append(command)
        return SimpleNamespace(returncode=module.no_wheel_for in command)

    monkeypatch.setattr(module, "subprocess", SimpleNamespace(run=run))
    monkeypatch.setattr(module, "_install_system_packages", lambda names: None)
    on(monkeypatch, module, "Linux", "x86_64", (2, 34), (3, 11))
    return module


def on(monkeypatch, environment, *system):
    monkeypatch.setattr(
        environment, "this_system", lambda: import_module("systems").System(*system)
    )


def test_the_download_is_announced_and_not_silenced_and_done_once(environment, capsys):
    environment.prepare("")
    said = capsys.readouterr().err
    assert "GB" in said and environment.cpu_torch() in said
    environment.prepare("")
    command, usd = environment.commands
    assert usd[-1] == "usd-core"
    assert "install" in command and not {"--quiet", "-q"} & set(command)
    assert not capsys.readouterr().err


def test_set_up_goes_on_without_usd_but_not_without_the_project(environment, capsys):
    environment.no_wheel_for = "."
    with pytest.raises(SystemExit, match="Set-up stopped"):
        environment.prepare("")
    environment.no_wheel_for = "usd-core"
    assert environment.prepare("") == environment.PYTHON
    assert "USD files cannot be read" in capsys.readouterr().err


def test_the_readme_installs_the_cpu_build_of_the_tested_torch(environment):
    assert environment.cpu_torch() in (ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("system", "cause"),
    [
        (("Linux", "x86_64", (2, 31), (3, 11)), "glibc 2.34 on x86_64.* this is 2.31"),
        (("Linux", "aarch64", (2, 36), (3, 11)), "glibc 2.39 on aarch64"),
        (("Linux", "x86_64", (), (3, 12)), "another C library"),
        (("Linux", "armv7l", (2, 41), (3, 12)), "no build for Linux on armv7l"),
        (("Darwin", "x86_64", (15, 1), (3, 12)), "Intel Macs"),
        (("Darwin", "arm64", (13, 6), (3, 12)), "macOS 14, and this is 13.6"),
        (("Windows", "arm64", (), (3, 12)), "Python for x86-64"),
        (("Windows", "amd64", (), (3, 15)), "3.14 or older"),
        (("Windows", "amd64", (), (3, 10)), "3.11 or newer"),
        (("Windows", "amd64", (), (3, 14), True), "free-threaded"),
    ],
)
def test_a_system_with_no_wheels_is_told_why_before_any_download(
    environment, monkeypatch, system, cause
):
    on(monkeypatch, environment, *system)
    with pytest.raises(SystemExit, match=cause):
        environment.prepare("")
    assert not environment.commands


@pytest.mark.parametrize(
    "system", [("Linux", "aarch64", (2, 39)), ("Darwin", "arm64", (14,)), ("Windows", "amd64", ())]
)
def test_the_oldest_systems_with_wheels_are_set_up(environment, monkeypatch, system):
    on(monkeypatch, environment, *system, (3, 14))
    environment.prepare("")
    assert environment.commands
