"""Writes a first bench and plan, filled in with what this computer can see."""

import json
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from string import Template

from coapjoule_analysis.errors import InputError
from coapjoule_rig import discovery
from coapjoule_rig.bench import Bench
from coapjoule_rig.discovery import Found
from coapjoule_rig.toml_files import validate

TEMPLATES = Path(__file__).parent / "starters"
# What follows `resource` in the [meter] table, for each driver, and what its marker input is.
_METER_KEYS = {
    "n6705": (
        ["channel = 1", "voltage = 3.3", "current_limit = 0.6"],
        "# marker_channel = 2        # a spare source/measure unit",
    ),
    "ppk2": (
        ['mode = "source"             # "ampere" if another supply feeds VIN', "voltage = 3.3"],
        "# marker_channel = 0        # the logic port's D0",
    ),
    "joulescope": (
        ["voltage = 3.3               # of the supply that feeds it"],
        "# marker_channel = 0        # general-purpose input 0",
    ),
}


def write_starter_files(
    folder: Path, port: str | None, meter: str | None, ssid: str | None, search_lan: bool
) -> None:
    ports = discovery.find_ports()
    meters = [discovery.identify(meter)] if meter else discovery.find_meters(search_lan)
    port_lines, meter_lines = _listing("serial port", ports), _listing("meter", meters)
    print("\n".join(port_lines + meter_lines), flush=True)
    # Only now, since an error about a port sends the user here for that list.
    bench_file, plan_file = folder / "bench.toml", folder / "plan.toml"
    for path in (bench_file, plan_file):
        if path.exists():
            raise InputError(f"{path} exists and will not be overwritten; name another folder")

    port = port or _only_usable(ports)
    resource = meters[0].address if meter else _only_usable(meters)
    driver = next((item.driver for item in meters if item.address == resource), "n6705")
    keys, marker = _METER_KEYS[driver]
    no_meter = "" if resource else "# "
    if ssid is None and sys.stdin.isatty():
        ssid = input("Name of the Wi-Fi network (Enter to fill it in later): ")

    bench = Template((TEMPLATES / "bench.template").read_text(encoding="utf-8")).substitute(
        ports="\n".join(f"# {line}" for line in port_lines),
        meters="\n".join(f"# {line}" for line in meter_lines),
        port=_quoted(port or ("COM3" if sys.platform == "win32" else "/dev/ttyUSB0")),
        resource=_quoted(resource or "TCPIP0::192.0.2.10::5025::SOCKET"),
        ssid=_quoted(ssid or "my network"),
        no_meter=no_meter,
        driver=_quoted(driver),
        meter_keys="\n".join(no_meter + key for key in keys),
        marker=marker,
        no_wifi="" if ssid else "# ",
    )
    validate(Bench, tomllib.loads(bench), "the command line")
    folder.mkdir(parents=True, exist_ok=True)
    bench_file.write_text(bench, encoding="utf-8")
    plan_file.write_bytes((TEMPLATES / "plan.toml").read_bytes())

    open_points = {"device.port": port, "[wifi]": ssid, "[meter]": resource}
    print(f"Wrote {bench_file} and {plan_file}.")
    if unknown := [name for name, value in open_points.items() if not value]:
        print(f"Fill in {', '.join(unknown)} in the bench file.")
    print("Then check it with `coapjoule doctor`.")


def _only_usable(found: Sequence[Found]) -> str | None:
    """Among several, a wrong guess could put a voltage on someone else's board."""
    usable = [item.address for item in found if item.usable]
    return usable[0] if len(usable) == 1 else None


def _listing(kind: str, found: Sequence[Found]) -> list[str]:
    lines = [f"Found {kind} {item.address} ({item.description})" for item in found]
    printable = ["".join(filter(str.isprintable, line)) for line in lines]
    return printable or [f"Found no {kind}."]


def _quoted(text: str) -> str:
    """JSON's escapes are TOML's too."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
