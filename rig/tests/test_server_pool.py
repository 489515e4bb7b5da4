"""When the servers' processes start and stop."""

import pytest

from coapjoule_rig.bench import Ports
from coapjoule_rig.servers.californium import Californium
from coapjoule_rig.servers.pool import Pool
from coapjoule_rig.servers.process import ServerProcess
from coapjoule_rig.servers.service import ServerError
from rig_support import make_case

HOST = "127.0.0.1"


def test_only_the_servers_that_are_needed_run_and_all_come_back(station, monkeypatch):
    monkeypatch.setattr(Californium, "warm_up", lambda _: None)

    def running_for(protocol):
        case = make_case(protocol)
        service = station.service(case)
        pool.started(pool.choose(case, service)).offer(service)
        return [server.name for server in pool]

    with Pool(Californium(HOST, Ports()), HOST, Ports()) as pool:
        assert running_for("edhoc") == ["aiocoap"]
        names = running_for("dtls13")
        assert names == ["californium", "aiocoap", "gateway"]
        processes = [server.process.popen for server in pool]
        pool.restart()
        assert [server.name for server in pool] == running_for("dtls13") == names
        processes += [server.process.popen for server in pool]
    assert len(set(processes)) == 6
    assert all(process.poll() is not None for process in processes)


def test_a_server_that_exits_is_quoted_even_if_its_output_ends_first():
    process = ServerProcess(["sh", "-c", "exec >&-; sleep 0.1; echo no memory >&2; exit 3"])
    with pytest.raises(ServerError, match="exited with status 3: no memory"):
        process.ask("start")
    process.stop()
