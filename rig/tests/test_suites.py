"""The suites for study: each runs, is flagged everywhere, and is never recommended."""

import pytest
from cryptography import x509
from pydantic import ValidationError

from coapjoule_analysis import Report, Usage
from coapjoule_analysis.advice import advise
from coapjoule_analysis.breakdown import client_parts, server_parts
from coapjoule_analysis.errors import InputError
from coapjoule_analysis.security import security
from coapjoule_analysis.tables import analyze
from coapjoule_rig import runner
from coapjoule_rig.bench import load_bench
from coapjoule_rig.credentials import Credentials
from coapjoule_rig.device.device import Device
from coapjoule_rig.plan import load_plan
from coapjoule_rig.suites import SUITES
from coapjoule_rig.views.results import show_results
from rig_support import campaign_of, lend_server, make_case

PLAN = load_plan("suites")


@pytest.fixture(scope="module")
def folder(station, tmp_path_factory):
    folder = tmp_path_factory.mktemp("suites")
    campaign_of(station, PLAN.case, folder)
    return folder


@pytest.fixture(scope="module")
def tables(folder):
    return analyze(folder)


def test_every_case_gives_a_valid_run_on_the_gateway(tables):
    assert dict(tables.runs[["case", "reason"]].values) == {case.name: "" for case in PLAN.case}
    assert set(tables.runs["server"]) == {"gateway"}
    exchanges = {suite.exchange for suite in SUITES.values()} - {""}
    assert {SUITES[suite].exchange for suite in tables.runs["suite"]} == exchanges
    assert "other" not in {*tables.operations["service"], *tables.server_operations["service"]}


def test_a_case_has_the_strength_that_its_name_claims(tables):
    found = security(tables).query("not case.str.startswith('records')")
    assert list(found["strength_bits"]) == [int(case.split()[0][-3:]) for case in found["case"]]


def test_only_an_ephemeral_exchange_pays_for_forward_secrecy(tables):
    ephemeral = list(tables.runs["suite"].str.contains("DHE_"))
    for parts in (client_parts(tables), server_parts(tables)):
        assert list(parts["forward_secrecy"] > 0) == ephemeral
        assert (parts[["confidentiality", "integrity"]] > 0).all(axis=None)


def test_a_weak_suite_is_flagged_in_every_result(folder, tables, capsys):
    flags = tables.runs.set_index("case")[["for_study", "suite_lacks"]]
    assert list(flags.loc["ECDHE-PSK-128"]) == [False, ""]
    assert list(flags.loc["PSK-128"]) == [False, "forward secrecy"]
    assert list(flags.loc["DHE-PSK-112"]) == [True, ""]
    assert list(flags.loc["records aes128-cbc"]) == [True, "forward secrecy, AEAD"]
    show_results(tables)
    shown = capsys.readouterr().out
    assert "records aes128-cbc [SFA]" in shown
    assert "[S] for study only, [F] no forward secrecy, [A] no AEAD" in shown
    protects = Report(folder, analysed=tables).tables["security"].frame()
    noted = protects.loc[protects["notes"].str.contains("for study only"), "cases"]
    assert set("; ".join(noted).split("; ")) == set(flags.index[flags["for_study"]])


def test_advice_leaves_out_what_a_product_cannot_be_built_with(tables):
    advice = advise(tables, Usage(60, 7200, sleep_current_a=1e-5))
    studied = set(tables.runs.loc[tables.runs["for_study"], "case"])
    assert set(advice.excluded["case"]) == studied
    assert set(advice.ranking["case"]) == set(tables.cases) - studied


def test_a_firmware_without_the_option_is_refused_before_any_run(server, tmp_path, monkeypatch):
    greet = Device.greet

    def without(device, *limit):
        assert greet(device, *limit)["study_suites"] == 1
        device.identity["study_suites"] = 0

    lend_server(monkeypatch, server)
    monkeypatch.setattr(Device, "greet", without)
    with pytest.raises(InputError, match=r"'DHE-PSK-112' needs .* SECURE_COAP_STUDY_SUITES"):
        runner.run_campaign(
            PLAN.only(["PSK-128", "DHE-PSK-112"]), load_bench("host"), tmp_path / "c"
        )
    assert not (tmp_path / "c").exists()


@pytest.mark.parametrize(
    ("protocol", "fields", "reason"),
    [
        ("tls12", {"suite": "TLS_RSA_WITH_AES_128_CBC_SHA"}, "SHA-1 is left out"),
        ("tls12", {"group": "secp224r1"}, "no P-224"),
        ("tls12", {"credentials": "rsa7680"}, "ends at 4,096 bits"),
        ("tls12", {"suite": "TLS_RSA_WITH_AES_128_GCM_SHA256"}, "needs credentials rsa2048-static"),
        ("tls12", {"credentials": "ecdsa256", "group": "ffdhe2048"}, "no suite has ffdhe2048"),
        ("tls12", {"credentials": "ecdh256", "group": "x25519"}, "not for a static key exchange"),
        ("tls13", {"credentials": "ecdh256"}, "1.3 has none"),
        ("tls13", {"group": "ffdhe2048"}, "only for tls12 and dtls12"),
        ("tls13", {"cipher": "aes128-cbc"}, "is not one of"),
    ],
)
def test_what_cannot_run_is_refused_with_the_reason(protocol, fields, reason):
    with pytest.raises(ValidationError, match=reason):
        make_case(protocol, **fields)


def test_a_named_dhe_suite_brings_its_group():
    case = make_case("tls12", credentials="psk", suite="TLS_DHE_PSK_WITH_AES_128_CCM")
    assert (case.ecdhe, case.group) == (True, "ffdhe2048")


@pytest.mark.parametrize(
    ("profile", "uses"),
    [("rsa2048", (0, 0)), ("rsa2048-static", (1, 0)), ("ecdh256-rsa2048", (0, 1))],
)
def test_a_certificate_allows_only_what_its_key_is_for(profile, uses):
    chain = Credentials().server(profile, "127.0.0.1").chain.read_bytes()
    usage = x509.load_pem_x509_certificate(chain).extensions.get_extension_for_class(x509.KeyUsage)
    assert (usage.value.key_encipherment, usage.value.key_agreement) == uses
