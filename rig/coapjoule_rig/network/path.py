"""The way from board to server for one run: direct, or through a relay in real or virtual time."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise

from coapjoule_analysis.marks import Mark, walk
from coapjoule_rig.case import Case
from coapjoule_rig.network.conductor import Conductor
from coapjoule_rig.network.datagram_relay import DatagramRelay
from coapjoule_rig.network.passage import Conditions, Passage
from coapjoule_rig.network.relay import Relay
from coapjoule_rig.network.stream_relay import StreamRelay
from coapjoule_rig.servers.server import Server
from coapjoule_rig.servers.service import Service
from coapjoule_rig.virtual.board import VirtualBoard


def conditions_of(case: Case, seed: int) -> Conditions:
    return Conditions(case.loss or 0.0, case.delay_s, case.mtu, seed)


def needs_relay(case: Case) -> bool:
    return bool(case.loss or case.delay_s) or case.mtu not in (None, Service.mtu)


def outran_a_timer(case: Case, marks: Sequence[Mark]) -> bool:
    """Whether a virtual board with no conductor took so long that a timer would have run out."""
    waits = [pair for pair in pairwise(marks) if pair[0].name == pair[1].name == "wait"]
    waits = [(begin, end) for begin, end in waits if begin.kind == "begin"]
    if case.kind.stream or not all(end.value for _, end in waits):
        return False
    if any(end.time_s - begin.time_s > begin.value / 1000 for begin, end in waits):
        return True
    if _waits_past(case.timeout_s, marks):
        return True
    sent_s = [
        mark.time_s
        for mark, spans in walk(marks)
        if mark.name == "coap.carried" or (mark.name == "net.send" and "handshake" in spans)
    ]
    longest_s = max((after - before for before, after in pairwise(sent_s)), default=0)
    return case.server_retransmit_s is not None and longest_s > case.server_retransmit_s


def _waits_past(timeout_s: float, marks: Sequence[Mark]) -> bool:
    """The client looks at its deadline only when it waits."""
    began_s = 0.0
    for mark in marks:
        if mark.kind == "begin" and mark.name in ("handshake", "transaction"):
            began_s = mark.time_s
        elif mark.name == "wait" and mark.time_s - began_s > timeout_s:
            return True
    return False


class Path:
    """With no conditions there is no relay, and the board speaks to the server itself."""

    def __init__(
        self,
        case: Case,
        server: Server,
        conditions: Conditions | None,
        relay_at: tuple[str, int],
        board: VirtualBoard | None,
    ) -> None:
        self.server = server
        self.port = server.ports[case.kind.listener]
        self.paced = board is not None and not case.kind.stream
        """Whether the server's timers stand still, but for a conductor that moves them."""
        self.first_contact = Passage(Conditions(mtu=case.mtu))
        self.measured = Passage(conditions or Conditions())
        self._board = board
        self._relay: Relay | None = None
        if conditions is not None:
            self._relay = (StreamRelay if case.kind.stream else DatagramRelay)(*relay_at, self.port)
            self.port = self._relay.port

    def close(self) -> None:
        if self._relay is not None:
            self._relay.close()

    @property
    def relayed(self) -> bool:
        return self._relay is not None

    def fault(self, passage: Passage, status: object) -> str:
        """Silence that the relay did not cause would otherwise pass for the case's loss."""
        if self._relay is not None and not passage.packets and status in ("ok", "timeout"):
            return (
                f"nothing from the board reached the relay on port {self.port}; set relay in the "
                "bench's [server.ports] table, and let that port through this computer's firewall"
            )
        fates = {packet.fate for packet in passage.packets}
        if status == "timeout" and passage.conditions.loss and fates == {"passed"}:
            return (
                "the board timed out although the relay lost nothing; raise timeout_s, "
                "or try the case without loss"
            )
        return passage.fault()

    @contextmanager
    def carrying(self, passage: Passage) -> Iterator[None]:
        """For one `run` command, straight after the server's statistics have restarted."""
        relay, board = self._relay, self._board
        with ExitStack() as stack:
            if relay is not None:
                relay.begin(passage)
                if board is not None:
                    stack.enter_context(board.delayed(passage.conditions.delay_s))
                if board is not None and isinstance(relay, DatagramRelay):
                    stack.enter_context(board.conducted(Conductor(relay, self.server)))
                else:
                    stack.enter_context(relay.in_real_time(delayed=board is None))
            yield
