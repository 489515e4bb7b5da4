"""The server and the credentials on their own, outside a campaign."""

from contextlib import suppress
from ipaddress import ip_address

from coapjoule_analysis.errors import InputError
from coapjoule_rig.bench import AUTO, ServerSettings
from coapjoule_rig.console import notes
from coapjoule_rig.credential_profiles import DEFAULT_PROFILE, load_profiles
from coapjoule_rig.credentials import Credentials
from coapjoule_rig.protocols import SCHEMES
from coapjoule_rig.servers.californium import Californium
from coapjoule_rig.servers.service import CLIENT_ID, SERVER_ID, OscoreContext, ServerError, Service
from coapjoule_rig.toml_files import validate


def serve_until_interrupted(settings: ServerSettings) -> None:
    if settings.address == AUTO:
        raise InputError(
            '"auto" needs a board to ask; give the bench\'s server.address as a number'
        )
    public = settings.public_address or settings.address
    host = f"[{public}]" if ip_address(public).version == 6 else public
    credentials = Credentials()
    identity = credentials.server(DEFAULT_PROFILE, public)
    # A restarted server has forgotten which requests it saw, so it must have new keys.
    oscore = OscoreContext(credentials.oscore_secret())
    with Californium(settings.address, settings.ports) as server:
        server.offer(Service(identity, oscore=oscore))
        facts = {
            **{
                name: f"{scheme}://{host}:{server.ports[name]}/r"
                for name, scheme in SCHEMES.items()
            },
            "ca": identity.ca,
            "oscore": f"coap://{host}:{server.ports['udp']}/s",
            "oscore_secret_file": credentials.oscore_secret_file,
            "oscore_salt": oscore.salt.hex(),
            "oscore_client_id": CLIENT_ID.hex(),
            "oscore_server_id": SERVER_ID.hex(),
        }
        with suppress(KeyboardInterrupt):
            print("\n".join(f"{name}: {value}" for name, value in facts.items()), flush=True)
            notes.print("Serving until Ctrl-C. Add ?size=N to a path for N bytes of payload.")
            raise ServerError(f"the server exited with status {server.process.popen.wait()}")


def make_credentials(address: str, renew: bool) -> None:
    settings = validate(ServerSettings, {"public_address": address}, "--address")
    credentials = Credentials()
    if renew:
        notes.print(f"The old credentials are in {credentials.retire()}")
    credentials.oscore_secret()
    print(f"oscore_secret_file: {credentials.oscore_secret_file}")
    for profile, kind in load_profiles().items():
        if kind.auth == "psk":
            credentials.psk(profile)
            print(f"{profile} key: {credentials.psk_file(profile)}")
            continue
        server = credentials.server(profile, settings.public_address or address)
        if kind.auth == "certificate":
            print(f"{profile} ca: {server.ca}")
        for end, identity in (("server", server), ("client", credentials.client(profile))):
            if kind.auth == "certificate":
                print(f"{profile} {end} chain: {identity.chain}")
            print(f"{profile} {end} key: {identity.key}")
