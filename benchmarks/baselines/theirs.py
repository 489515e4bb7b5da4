"""Builds and runs libcoap's example client."""

import os
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from coapjoule_analysis.errors import CoapjouleError
from coapjoule_rig import briefing, build
from coapjoule_rig.case import Case
from coapjoule_rig.instructions import callgrind
from coapjoule_rig.servers.service import CLIENT_ID, SERVER_ID
from coapjoule_rig.station import Station

from .serving import Offer, serving
from .wire import DELAY_S, Wire, count_wire

WOLFSSL, WOLFSSL_X86, MBEDTLS = "wolfssl-c", "wolfssl-x86", "mbedtls"
LIMIT_S = 300

_HEAP_METER = ("allocate", "release", "resize")
"""Ours, not the baseline's. In a counted run, only libcoap's allocations pass through them."""
_SCHEMES = {"udp": "coap", "tcp": "coap+tcp", "dtls": "coaps", "tls": "coaps+tcp"}


class Needs(NamedTuple):
    wire: Wire
    heap_bytes: int | None
    stack_bytes: int


def build_clients() -> Path:
    if "-m32" not in build.counted_flags():
        raise CoapjouleError("the baselines need 32-bit x86 code: `sudo apt install gcc-multilib`")
    work = build.work_folder("baselines")
    flags = f"-DCMAKE_C_FLAGS={build.counted_flags()}"
    build.compile_project("baselines", "benchmarks/baselines/clients", "libraries", work, flags)
    return work


def can_run(client: str, case: Case) -> bool:
    """The wolfSSL back end takes a pointer's size for that of OSCORE's tag, so needs 64 bits."""
    return not case.kind.tls13 if client == MBEDTLS else case.protocol != "oscore"


def needs(station: Station, client: Path, case: Case) -> Needs:
    with serving(station, case, DELAY_S) as offer, tempfile.TemporaryDirectory() as scratch:
        said = _run([str(client)], case, offer, Path(scratch))
    return Needs(count_wire(offer.packets, case.kind), said.get("peak_heap"), said["stack"])


def instructions(station: Station, client: Path, case: Case) -> Counter[str]:
    """By function."""
    with serving(station, case) as offer, tempfile.TemporaryDirectory() as scratch:
        dumps = Path(scratch) / "callgrind.out"
        _run([*callgrind.launcher(dumps), str(client)], case, offer, Path(scratch))
        with dumps.open(encoding="utf-8") as lines:
            counted = next(callgrind.read_dumps(lines)).by_function
    return Counter({name: own for name, own in counted.items() if name not in _HEAP_METER})


def _run(command: list[str], case: Case, offer: Offer, scratch: Path) -> dict[str, int]:
    """Without -U, the relay's unusual port would cost the request an option."""
    path = briefing.service_fields(case, offer.service)["path"]
    address = f"{_SCHEMES[case.kind.listener]}://127.0.0.1:{offer.port}/{path!s}"
    finished = subprocess.run(
        [*command, "-U", *_credentials(case, offer, scratch), address],
        env=os.environ | ({"VERSION_13": "1"} if case.kind.tls13 else {}),
        capture_output=True,
        timeout=LIMIT_S,
        check=False,
    )
    said = finished.stderr.decode(errors="replace")
    if finished.returncode != 0 or len(finished.stdout.removesuffix(b"\n")) != case.payload_bytes:
        raise CoapjouleError(f"{command[-1]} failed in {case.name}: {finished.stdout!r} {said}")
    return {name: int(size) for name, size in re.findall(r"^(\w+)_bytes=(\d+)$", said, re.M)}


def _credentials(case: Case, offer: Offer, scratch: Path) -> list[str]:
    service = offer.service
    if context := service.oscore:
        parts = {"master_secret": context.secret, "master_salt": context.salt}
        parts |= {"sender_id": CLIENT_ID, "recipient_id": SERVER_ID}
        text = "".join(f'{name},hex,"{value.hex()}"\n' for name, value in parts.items())
        (scratch / "oscore.conf").write_text(text, encoding="utf-8")
        return ["-E", str(scratch / "oscore.conf")]
    if not case.kind.tls:
        return []
    if service.psk:
        return ["-u", service.psk.identity, "-k", f"0x{service.psk.key.hex()}"]
    own = service.client
    return [
        "-C",
        str(service.identity.ca),
        *(["-c", str(own.chain), "-j", str(own.key)] if own else []),
    ]
