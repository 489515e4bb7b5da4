import pytest

from coapjoule_rig.servers.process import ServerProcess
from coapjoule_rig.servers.service import ServerError


def test_a_server_that_exits_is_quoted_even_if_its_output_ends_first():
    process = ServerProcess(["sh", "-c", "exec >&-; sleep 0.1; echo no memory >&2; exit 3"])
    with pytest.raises(ServerError, match="exited with status 3: no memory"):
        process.ask("start")
    process.stop()
