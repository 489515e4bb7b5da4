import shutil
import signal
import socket
import subprocess
import sys

import pytest

from coapjoule_analysis.errors import CoapjouleError
from coapjoule_rig import build, cli, tools
from coapjoule_rig.commands.campaigns import analyze
from coapjoule_rig.views.results import format_estimate
from report_support import FORMAT_1
from rig_support import assert_clear_error, coapjoule


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "nothing"], ["no plan file nothing", "thesis, throughput"]),
        (["run", "--bench", "lab.toml"], ["no bench file lab.toml"]),
        (["run", "--only", "[bold]x"], ["no case '[bold]x'", "tls13-17"]),
        (["run", "--runs", "0"], ["runs is 0"]),
        (["run", "--runs", "many"], ["--runs", "integer"]),
        (["run", "."], ["cannot read"]),
        (["run", "--resume"], ["--out DIR"]),
        (["run", "--retry-invalid", "--out", "."], ["not a campaign folder"]),
        (["rnu"], ["rnu"]),
        (["analyze", "."], ["not a campaign folder"]),
        (["calibrate", ".", "--out", "absent/board.toml"], ["no folder absent"]),
        (["certs", "--address", "laptop"], ["'laptop' must be an IP address"]),
    ],
)
def test_bad_usage_exits_with_2_and_writes_nothing(tmp_path, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["coapjoule", *arguments])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit) as ending:
        cli.main()
    finished = subprocess.CompletedProcess(arguments, ending.value.code, *capsys.readouterr())
    assert_clear_error(finished, 2, *words)
    assert list(tmp_path.iterdir()) == []


def test_analyze_says_when_a_campaign_is_unfinished(tmp_path, capsys):
    folder = shutil.copytree(FORMAT_1, tmp_path / "campaign")
    analyze(folder)
    assert "--resume" not in capsys.readouterr().err
    shutil.rmtree(folder / "runs" / "0002")
    analyze(folder)
    assert "lacks 1 of its 4 runs" in capsys.readouterr().err


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        (tmp_path / "bench.toml").write_text(f"[host]\n[server]\nports = {{ tls = {port} }}")
        assert_clear_error(coapjoule("serve", "--bench", tmp_path / "bench.toml"), 1, str(port))


def test_a_missing_serial_port_is_named(tmp_path):
    (tmp_path / "bench.toml").write_text(f'[device]\nport = "{tmp_path}/ttyUSB9"')
    finished = coapjoule("run", "--bench", "bench.toml", cwd=tmp_path)
    assert_clear_error(finished, 1, "ttyUSB9", "no such port")
    assert list((tmp_path / "campaigns").iterdir()) == []


@pytest.mark.parametrize(
    ("present", "make", "words"),
    [
        ([], build.host_client, "a C compiler.*build-essential"),
        (["java"], build.server_jar, "a JDK.*`javac` is not on the PATH.*default-jdk"),
    ],
)
def test_a_missing_tool_is_named_with_how_to_get_it(tmp_path, monkeypatch, present, make, words):
    for name in present:
        (tmp_path / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("COAPJOULE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.delenv("CC", raising=False)
    with pytest.raises(CoapjouleError, match=words):
        make()


def test_an_old_java_is_named(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "java").write_text("#!/bin/sh\necho 'java version \"1.8.0_402\"' >&2\n")
    (tmp_path / "bin" / "java").chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(CoapjouleError, match=r"version 17 or later.*too old"):
        tools.find_java()


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("coapjoule_rig.cli", {"pandas", "numpy", "pyvisa"}),
        ("coapjoule_analysis.tables", {"coapjoule_rig", "pyvisa", "serial"}),
    ],
)
def test_what_must_not_be_imported(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert module in loaded.split()
    assert not unwanted & set(loaded.split())


@pytest.mark.parametrize(
    ("mean", "low", "high", "text"),
    [
        (0.5132, 0.508, 0.5179, "513.2 [508.0, 517.9]"),
        (0.0025, 0.0024, 0.0026, "2.50 [2.40, 2.60]"),
        (0.0025, float("nan"), float("nan"), "2.5"),
        (12.024, float("nan"), float("nan"), "12020"),
        (0.0, 0.0, 0.0, "-"),
        (float("nan"), float("nan"), float("nan"), "-"),
    ],
)
def test_digits_stop_where_the_interval_begins(mean, low, high, text):
    assert format_estimate({"mean": mean, "ci_low": low, "ci_high": high}, 1e3) == text
