"""The `coapjoule` command: its subcommands, and how a signal or an error ends it."""

import io
import signal
import sys
from typing import NoReturn

import typer

from coapjoule_analysis.errors import CoapjouleError
from coapjoule_rig.commands.bench import capture, certs, doctor, init, power, serve
from coapjoule_rig.commands.campaigns import analyze, record, run
from coapjoule_rig.commands.recordings import attach, trace
from coapjoule_rig.commands.results import advise, calibrate, compare, report
from coapjoule_rig.console import notes

app = typer.Typer(
    help="What each CoAP security protocol costs an ESP32, in joules, phase by phase.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(run, analyze, record, report, advise, compare, calibrate, attach, trace),
    *(capture, power, serve, certs, init, doctor),
):
    app.command()(command)


def main() -> None:
    # Ending as on Ctrl-C switches the supply off and stops the server.
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores one
            signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A case's name may not fit the locale.
    try:
        # typer turns Ctrl-C into a status of its own.
        if app(sys.argv[1:] or ["--help"], prog_name="coapjoule", standalone_mode=False):
            _fail("interrupted", 1)
    except CoapjouleError as error:
        _fail(str(error), error.exit_status)
    except typer.Abort:
        _fail("interrupted", 1)
    except typer.TyperException as error:
        _fail(f"{error.format_message()}\n`coapjoule --help` lists the commands.", 2)
    except OSError as error:
        _fail(": ".join(map(str, filter(None, [error.filename, error.strerror or error]))), 1)


def _fail(message: str, status: int) -> NoReturn:
    notes.print(f"coapjoule: {message}")
    sys.exit(status)
