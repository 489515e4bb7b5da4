"""`coapjoule report`'s options."""

import shutil

import pytest

from coapjoule_analysis.errors import InputError
from coapjoule_analysis.report.chart import Chart
from coapjoule_rig.commands.results import report
from report_support import FORMAT_1


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "campaign")


def test_the_battery_is_the_users_and_their_file_is_kept(folder, capsys, monkeypatch):
    monkeypatch.setattr(Chart, "files", {"svg": b""})
    (folder / "figures").mkdir()
    (folder / "figures" / "energy.svg").write_bytes(b"mine")
    report(folder, interval="2h", battery="3.3Wh", sleep_current="25uA", usable="80%")
    latex = (folder / "figures" / "battery-life.tex").read_text(encoding="utf-8")
    assert "Life on 1,000 mAh with one run every 2~h" in latex
    assert r"80~\% of the capacity" in latex
    assert "2.5e-05" in (folder / "figures" / "battery-life.csv").read_text(encoding="utf-8")
    assert "energy.yours-1.svg" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"battery": "2000"}, "--battery"),
        ({"interval": "0"}, "above 0"),
        ({"drop_outliers": 0}, "z"),
    ],
)
def test_a_bad_option_writes_nothing(folder, options, cause):
    with pytest.raises(InputError, match=cause):
        report(folder, **options)
    assert not (folder / "figures").exists()
