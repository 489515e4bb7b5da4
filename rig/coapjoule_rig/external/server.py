"""An external server as the other end of a run."""

from pathlib import Path

from coapjoule_analysis.raw_run import Facts
from coapjoule_rig import briefing, verdict
from coapjoule_rig.case import Case
from coapjoule_rig.counterpart import Exchanged, Go
from coapjoule_rig.device.device import Report
from coapjoule_rig.external import files
from coapjoule_rig.external.ledger import lease
from coapjoule_rig.external.uri import parse_uri

NAME = "external"
NUMBERS_PER_REQUEST = 4096
"""One for each block, of which the server decides the size."""


class ExternalServer:
    """Making one reads the case's files, and raises InputError for any that cannot be used."""

    def __init__(self, case: Case, credentials_folder: Path) -> None:
        assert case.uri is not None
        self._case = case
        self._folder = credentials_folder
        self._oscore = files.read_oscore(Path(case.oscore_file)) if case.oscore_file else None
        self.credentials = self._read_credentials()
        uri = parse_uri(case.uri)
        self._fields = briefing.client_fields(case, self.credentials)
        self._fields |= {"address": uri.host, "port": uri.port, "path": uri.path}
        self._fields |= case.model_dump(include={"server_name", "psk_identity"}, exclude_none=True)
        if case.psk_file:
            self._fields["auth"] = "psk"

    def _read_credentials(self) -> dict[str, bytes]:
        case = self._case
        if self._oscore is not None:
            return {"credential": self._oscore.master_secret}
        if case.psk_file:
            return {"credential": files.read_psk(Path(case.psk_file))}
        stored = {"credential": files.read_ca(Path(case.ca_file))} if case.ca_file else {}
        if case.certificate_file and case.key_file:
            chain, key = files.read_identity(Path(case.certificate_file), Path(case.key_file))
            stored |= {"own_credential": chain, "own_key": key}
        return stored

    def exchange(self, go: Go, first_contact: bool) -> Exchanged:
        report = go(self._fields) if self._oscore is None else self._protected(go, self._oscore)
        faults = list(verdict.external_faults(self._case, report, first_contact))
        return Exchanged(report, {"name": NAME}, faults, self._found(report))

    def _protected(self, go: Go, context: files.OscoreFile) -> Report:
        with lease(context, self._case.requests * NUMBERS_PER_REQUEST, self._folder) as numbers:
            report = go(
                self._fields
                | {"salt": context.master_salt, "id_context": context.id_context}
                | {"sender_id": context.sender_id, "recipient_id": context.recipient_id}
                | {"first_sequence": numbers.first, "sequence_limit": numbers.limit}
            )
            if isinstance(stopped := report.result.get("next_sequence"), int):
                numbers.unused_from = stopped
        return report

    def _found(self, report: Report) -> Facts:
        """What a case on our own server states, and here only the run can tell."""
        case, found = self._case, Facts()
        requests, responses = (
            [mark.value for mark in report.marks if mark.name == name]
            for name in ("coap.request", "coap.response")
        )
        if requests and responses:
            whole = requests[0] > (case.request_payload_bytes or 0)  # Else it is a first block.
            found["request_bytes"] = requests[0] if whole else case.request_bytes
            found["response_bytes"] = round(sum(responses) / len(requests))
        if case.psk_file:
            bits = 8 * len(self.credentials["credential"])
            found |= {"auth": "psk", "key": "symmetric", "key_bits": bits}
        elif case.ca_file:
            found |= {"auth": "certificate", "mutual": case.certificate_file is not None}
        return found
