"""The commands that set a bench up, or use a part of it without a campaign."""

from pathlib import Path
from typing import Annotated

import typer

from coapjoule_analysis.errors import CoapjouleError
from coapjoule_rig.console import notes

MeterBench = Annotated[str, typer.Option(help="A bench file. It needs only a [meter] table.")]


def capture(
    bench: MeterBench,
    seconds: Annotated[float, typer.Option(help="How long to record.")],
    out: Annotated[Path, typer.Option(help="A new Parquet file.")],
) -> None:
    """Record the meter alone, with the supply on."""
    from coapjoule_rig import meter_alone

    meter_alone.capture(bench, seconds, out)


def power(bench: MeterBench) -> None:
    """Hold the supply on and show the current, until Ctrl-C."""
    from coapjoule_rig.meter_alone import hold_power

    hold_power(bench)


def serve(
    bench: Annotated[
        str, typer.Option(help="A bench file, for the address and ports of its [server] table.")
    ] = "host",
) -> None:
    """Run the server alone, until Ctrl-C."""
    from coapjoule_rig.bench import load_bench
    from coapjoule_rig.standalone import serve_until_interrupted

    serve_until_interrupted(load_bench(bench).server)


def certs(
    address: Annotated[str, typer.Option(metavar="IP", help="The server's address.")] = "127.0.0.1",
    renew: Annotated[
        bool, typer.Option("--renew", help="Set the present credentials aside, and make new ones.")
    ] = False,
) -> None:
    """Make this user's CA, certificates and OSCORE secret, and say where they are."""
    from coapjoule_rig.standalone import make_credentials

    make_credentials(address, renew)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the files go.")] = Path(),
    port: Annotated[str | None, typer.Option(help="The board's serial port.")] = None,
    meter: Annotated[
        str | None, typer.Option(help="The meter's IP or VISA address, port or serial number.")
    ] = None,
    ssid: Annotated[str | None, typer.Option(help="The Wi-Fi network's name.")] = None,
    search_lan: Annotated[
        bool, typer.Option("--search-lan", help="Also broadcast for meters on the local network.")
    ] = False,
) -> None:
    """List the ports and meters, and write a commented bench.toml and plan.toml."""
    from coapjoule_rig.starter import write_starter_files

    write_starter_files(folder, port, meter, ssid, search_lan)


def doctor(
    bench: Annotated[
        str | None, typer.Option(help="As for run. Default: bench.toml if it exists, else virtual.")
    ] = None,
) -> None:
    """Check the tools, the board, its network and the meter."""
    from coapjoule_rig.bench import load_bench
    from coapjoule_rig.doctor import examine

    name = bench or ("bench.toml" if Path("bench.toml").exists() else "virtual")
    equipment = load_bench(name)
    notes.print(f"Checking the bench {name}")
    if not examine(equipment):
        raise CoapjouleError("the bench is not ready; mend what failed and check again")
