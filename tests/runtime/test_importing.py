import gc
import sys

import pytest

from qae_studio.runtime.importing import import_for_good


def test_the_collector_rests_during_an_import_and_works_again_even_if_that_fails(
    tmp_path, monkeypatch
):
    (tmp_path / "watchful.py").write_text("import gc; collecting = gc.isenabled()")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ModuleNotFoundError):
        import_for_good("watchful", "no_such_module")
    assert not sys.modules.pop("watchful").collecting and gc.isenabled()
