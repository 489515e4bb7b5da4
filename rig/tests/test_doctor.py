"""`coapjoule init` and `coapjoule doctor`."""

import socket
from types import SimpleNamespace

import pytest

from coapjoule_analysis.errors import InputError
from coapjoule_rig import discovery
from coapjoule_rig.bench import ServerSettings, VirtualSettings, WifiSettings, load_bench
from coapjoule_rig.device.lines import decode, encode
from coapjoule_rig.doctor import examine
from coapjoule_rig.plan import load_plan
from coapjoule_rig.starter import write_starter_files
from coapjoule_rig.virtual.bench import virtual_bench
from coapjoule_rig.virtual.profile import DEFAULT
from rig_support import as_hardware, assert_clear_error, coapjoule


@pytest.fixture
def virtual():
    with virtual_bench(VirtualSettings()) as bench:
        yield bench


def failures(bench, capsys):
    passed = examine(bench)
    found = [line for line in capsys.readouterr().out.splitlines() if not line.startswith("ok ")]
    assert passed == (not found)
    return found


def have_it_say(board, monkeypatch, verb, fields):
    to_rig = board.to_rig

    def rewrite(data):
        for raw in data.splitlines(keepends=True):
            line = decode(raw)[1]
            changed = line and line.verb == verb and fields.keys() <= line.fields.keys()
            to_rig(encode(verb, line.fields | fields) if changed else raw)

    monkeypatch.setattr(board, "to_rig", rewrite)


def test_from_init_through_doctor_to_a_campaign(virtual, tmp_path, monkeypatch):
    monkeypatch.setenv("COAPJOULE_WIFI_PASSWORD", "correct horse")
    ssid = 'lab "$1" \\ \N{SNOWMAN}'
    found = ["--port", virtual.device.port, "--meter", virtual.meter.resource, "--ssid", ssid]
    assert "N6705C" in coapjoule("init", *found, cwd=tmp_path).stdout
    bench_file = tmp_path / "bench.toml"
    assert load_bench(bench_file).wifi.ssid == ssid
    assert load_bench(bench_file).server.ports.dtls == 5684
    # The standard ports may be taken on this computer.
    text = bench_file.read_text(encoding="utf-8").replace("\nports =", "\n# ports =")
    bench_file.write_text(text, encoding="utf-8")

    checked = coapjoule("doctor", cwd=tmp_path)
    assert checked.returncode == 0, checked.stdout
    assert [line[8:].partition(":")[0] for line in checked.stdout.splitlines()] == [
        *("tools", "meter", "supply", "serial port", "firmware", "Wi-Fi", "server"),
        *("UDP", "UDP with DTLS", "TCP with TLS", "sync burst"),
    ]
    ran = coapjoule("run", "plan.toml", "--bench", "bench.toml", "--runs", 1, cwd=tmp_path)
    assert ran.stdout.count(" 1/1 ") == 2 * len(load_plan(tmp_path / "plan.toml").case)
    assert "correct horse" not in checked.stdout + checked.stderr + ran.stdout + ran.stderr

    assert_clear_error(coapjoule("init", cwd=tmp_path), 2, "will not be overwritten")
    assert bench_file.read_text(encoding="utf-8") == text
    monkeypatch.delenv("COAPJOULE_WIFI_PASSWORD")
    assert_clear_error(coapjoule("doctor", cwd=tmp_path), 2, "COAPJOULE_WIFI_PASSWORD")


@pytest.fixture(autouse=True)
def no_profilers(monkeypatch):
    monkeypatch.setattr(discovery, "_profilers", dict)


def bridge(name):
    return SimpleNamespace(device=name, description="FT232R\n[meter]", vid=0x0403)


@pytest.mark.parametrize(("names", "chosen"), [(["COM7"], "COM7"), (["COM7", "COM8"], None)])
def test_init_chooses_a_port_only_when_there_is_one(tmp_path, monkeypatch, capsys, names, chosen):
    monkeypatch.setattr(discovery.list_ports, "comports", lambda: [bridge(n) for n in names])
    monkeypatch.setattr(discovery, "_usb_resources", list)
    write_starter_files(tmp_path, None, None, "lab", search_lan=False)
    bench, printed = load_bench(tmp_path / "bench.toml"), capsys.readouterr().out
    assert all(name in printed for name in names)
    assert (bench.device.port in names, "device.port" not in printed) == (bool(chosen),) * 2
    assert bench.meter is None
    with pytest.raises(InputError, match="will not be overwritten"):
        write_starter_files(tmp_path, None, None, "lab", search_lan=False)
    assert "COM7" in capsys.readouterr().out


def test_init_takes_the_meter_that_a_search_finds(virtual, tmp_path, monkeypatch):
    monkeypatch.setattr(
        discovery, "_all_resources", lambda: ["ASRL1::INSTR", virtual.meter.resource]
    )
    write_starter_files(tmp_path, "COM7", None, "lab", search_lan=True)
    assert load_bench(tmp_path / "bench.toml").meter.resource == virtual.meter.resource


def test_init_refuses_an_ssid_that_cannot_exist(tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "_usb_resources", list)
    with pytest.raises(InputError, match="32 bytes"):
        write_starter_files(tmp_path, "COM7", None, "x" * 33, search_lan=False)
    assert list(tmp_path.iterdir()) == []


def test_a_board_fed_past_the_meter(virtual, capsys):
    virtual.instrument.on_output = None
    virtual.board.power(True)
    (failure,) = failures(as_hardware(virtual), capsys)
    assert failure.startswith("FAILED  supply")
    assert "USB" in failure


def test_a_meter_that_is_not_there(virtual, capsys):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        resource = f"TCPIP0::127.0.0.1::{unused.getsockname()[1]}::SOCKET"
        meter = virtual.meter.model_copy(update={"resource": resource})
        (failure,) = failures(as_hardware(virtual).model_copy(update={"meter": meter}), capsys)
    assert failure.startswith("FAILED  meter")
    assert "meter.resource" in failure


def test_a_network_that_cannot_be_joined(virtual, monkeypatch, capsys):
    have_it_say(virtual.board, monkeypatch, "result", {"status": "wifi", "reason": "5 GHz only?"})
    assert failures(as_hardware(virtual), capsys) == [
        "FAILED  Wi-Fi: the board cannot join its network: 5 GHz only?"
    ]


def test_a_real_board_needs_a_network_and_more_than_loopback(virtual, monkeypatch, capsys):
    have_it_say(virtual.board, monkeypatch, "ok", {"target": "esp32"})
    monkeypatch.setenv("COAPJOULE_WIFI_PASSWORD", "")
    bench = as_hardware(virtual)
    assert "no [wifi] table" in failures(bench, capsys)[0]
    joined = bench.model_copy(update={"wifi": WifiSettings(ssid="lab")})
    assert "cannot reach a server on 127.0.0.1" in failures(joined, capsys)[0]


def test_a_link_lost_in_a_run_makes_it_invalid(virtual, monkeypatch, capsys):
    read_back = virtual.board._read_back
    monkeypatch.setattr(
        virtual.board, "_read_back", lambda: read_back() | {"link_lost": "no beacon"}
    )
    found = failures(as_hardware(virtual), capsys)
    assert len(found) == 4
    assert all("lost its network in the run: no beacon" in line for line in found)


def test_a_server_that_the_board_cannot_reach(virtual, capsys):
    elsewhere = ServerSettings(public_address="127.0.0.2")
    found = failures(as_hardware(virtual).model_copy(update={"server": elsewhere}), capsys)
    assert ["UDP port" in line for line in found] == [True, True, False]
    for line in found:
        assert all(cure in line for cure in ("firewall", "client isolation", "VPN", "127.0.0.2"))


def test_a_burst_that_cannot_be_seen(tmp_path, capsys):
    (tmp_path / "smooth.toml").write_text(DEFAULT.read_text().replace("240 = 0.049", "240 = 0.030"))
    (tmp_path / "bench.toml").write_text('[virtual]\nprofile = "smooth.toml"')
    (failure,) = failures(load_bench(tmp_path / "bench.toml"), capsys)
    assert failure.startswith("FAILED  sync burst")
    assert "marker pin" in failure
