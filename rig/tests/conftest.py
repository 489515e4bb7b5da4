import pytest

from coapjoule_rig.bench import Ports
from coapjoule_rig.servers.californium import Californium
from rig_support import virtual_station


@pytest.fixture(scope="session", autouse=True)
def own_credentials(tmp_path_factory):
    """Keeps the tests away from the user's keys. The cache of builds is shared."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COAPJOULE_CREDENTIALS", str(tmp_path_factory.mktemp("credentials")))
        patch.delenv("COAPJOULE_WIFI_PASSWORD", raising=False)
        yield


@pytest.fixture(scope="session")
def server(own_credentials):
    with Californium("127.0.0.1", Ports()) as running:
        yield running


@pytest.fixture(scope="session")
def station(server):
    with virtual_station(server) as (_, opened):
        yield opened
