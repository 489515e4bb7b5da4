"""The two commands, and the results on a terminal."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from rich.console import Console

from coapjoule_analysis import tables as tables_module
from coapjoule_analysis.client_settings import client_settings
from coapjoule_analysis.errors import CoapjouleError, InputError
from coapjoule_rig.commands.quantities import CAPACITY, CURRENT, SHARE, SIZE, TIME
from coapjoule_rig.commands.results import advise, compare
from coapjoule_rig.views import results as results_view
from made_up import case, tables
from rig_support import make_case

ROOT = Path(__file__).parents[2]
FORMAT_1 = ROOT / "analysis" / "tests" / "format-1"
NAME = "[red]<script>=1+1 :smile:"


@pytest.fixture
def campaigns(monkeypatch):
    """Each folder's name stands for tables that the test has made."""
    made = {}
    monkeypatch.setattr(tables_module, "analyze", made.__getitem__)
    return made


def strict_json(capsys):
    return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (TIME, "60", 60),
        (TIME, "1.5 h", 5400),
        (TIME, "15min", 900),
        (CAPACITY, "2000mah", 7200),
        (CURRENT, "10\N{MICRO SIGN}A", 1e-5),
        (SHARE, "5%", 0.05),
        (SHARE, "0", 0),
        (SIZE, "32KiB", 32768),
    ],
)
def test_a_quantity_is_read_with_its_unit(kind, text, value):
    assert kind.parse("--x", text) == pytest.approx(value)


@pytest.mark.parametrize("text", ["2000", "2,000mAh", "-1mAh", "nanmAh", "1e999Ah", "2000mA", ""])
def test_a_quantity_is_never_guessed(text):
    with pytest.raises(InputError, match="--battery takes a value such as 2000mAh"):
        CAPACITY.parse("--battery", text)


def test_advice_from_a_campaigns_folder(capsys):
    advise(FORMAT_1, "60s", "2000mAh", as_json=True)
    advice = strict_json(capsys)
    assert (advice["source"], advice["winner"]) == ("modelled", "tls13-17")
    assert advice["ranking"][0]["life_low_s"] is None
    advise(FORMAT_1, "60s", "6.6Wh", as_json=True)
    assert strict_json(capsys)["usage"]["capacity_c"] == pytest.approx(7200)
    advise(FORMAT_1, "2s", "2000mAh")
    text = " ".join(capsys.readouterr().out.split())
    assert text.startswith("oscore-17 lasts")
    assert "(modelled)" in text
    assert "beats deep sleep at intervals below 5.201 s" in text


def test_advice_that_nothing_meets_fails_and_says_why(capsys):
    with pytest.raises(CoapjouleError, match="no case is left"):
        advise(FORMAT_1, "60s", "2Ah", require=["forward-secrecy,mutual-auth"])
    assert "Left out (lacks mutual-auth): tls13-17" in capsys.readouterr().out
    for bad in ({"require": ["speed"]}, {"usable": "120%"}, {"sleep_current": "0uA"}):
        with pytest.raises(InputError):
            advise(FORMAT_1, "60s", "2Ah", **bad)


def test_a_regression_fails_and_names_stay_text(campaigns, capsys):
    campaigns["old"] = tables(case(NAME, None, phases={"[b]sensor": 0.1}))
    campaigns["new"] = tables(case(NAME, None, phases={"[b]sensor": 0.11}), seed=2)
    compare("old", "new", "20%")
    assert "No significant regression over 20 %" in capsys.readouterr().out
    with pytest.raises(CoapjouleError, match="rose by more than 5 %") as failure:
        compare("old", "new")
    assert failure.value.exit_status == 1
    assert f"{NAME}  [b]sensor" in capsys.readouterr().out
    compare("new", "old", as_json=True)
    assert strict_json(capsys)["regressions"] == 0
    advise("old", "1h", "2Ah")
    assert capsys.readouterr().out.startswith(f"{NAME} lasts longest")


def test_a_secured_case_is_flagged_for_whatever_reason_it_lacks_forward_secrecy(capsys):
    tls13 = {"suite": "TLS_AES_128_GCM_SHA256", "auth": "psk"}
    made = tables(
        case("plain"),
        case("psk", "tls13", run=tls13),
        case("ecdhe", "tls13", run=tls13 | {"group": "secp256r1"}),
        case("oscore", "oscore", run={"suite": "AES-CCM-16-64-128"}),
    )
    results_view.show_results(made)
    assert set(re.findall(r"^(\w+) \[F\]", capsys.readouterr().out, re.M)) == {"psk", "oscore"}


def test_a_comparison_flags_a_suite_for_study(campaigns, capsys):
    campaigns["both"] = tables(
        case("sound", run={"for_study": False}), case("weak", "tls12", run={"for_study": True})
    )
    compare("both", "both")
    assert set(re.findall(r"^(\w+) \[S\]", capsys.readouterr().out, re.M)) == {"weak"}


@pytest.mark.parametrize(
    ("runs", "advice"),
    [(2, r"has too few runs to show any rise\."), (6, r"To see 5 % takes about \d{3,4} runs\.")],
)
def test_a_comparison_says_what_its_runs_could_not_have_shown(campaigns, capsys, runs, advice):
    run = {"operation_s": [0.6, 1.4] * 3}
    cases = (case(f"p{n}", None, primitive="p256-keygen", run=run) for n in range(20))
    campaigns["both"] = tables(*cases, runs=runs, metered=False)
    compare("both", "both")
    assert re.search(advice, capsys.readouterr().out)
    compare("both", "both", as_json=True)
    assert (strict_json(capsys)["figures"][0]["ci_high"] is None) == (runs == 2)


@pytest.mark.parametrize("length", [30, 80])
def test_many_long_names_fit_a_narrow_terminal(monkeypatch, capsys, length):
    names = [f"[red]{number:02}".ljust(length, "n") for number in range(17)]
    made = tables(*(case(name, loss=0.1, run={"delivered": [0, 1, 1]}) for name in names), runs=3)
    monkeypatch.setattr(results_view, "results_console", lambda: Console(width=80, markup=False))
    results_view.show_results(made)
    text = capsys.readouterr().out
    assert max(map(len, text.splitlines())) <= 80
    assert "\N{HORIZONTAL ELLIPSIS}" not in text
    assert text.count("67 [9, 99]") == 17


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_printed_settings_compile_against_the_clients_header():
    cases = [
        (make_case("coap", confirmable=False, method="PUT", request_payload_bytes=9), None),
        (make_case("oscore", session="kept"), None),
        (make_case("edhoc", session="kept"), "static_dh"),
        (make_case("tls13", session="early_data", mutual=True, ecdhe=True), "certificate"),
        (make_case("dtls12", credentials="psk", session="resumed", connection_id=True), "psk"),
        (make_case("dtls13", credentials="raw-ecdsa256"), "raw_key"),
    ]
    texts = [client_settings(one.model_dump(exclude_none=True), auth) for one, auth in cases]
    source = """#include "secure_coap.h"
        #define RTC_DATA_ATTR
        const char *server_address, *path, *psk_identity;
        secure_coap_bytes_t payload, master_secret, master_salt, sender_id, recipient_id, psk,
            credential, server_credential, private_key, ca_der, server_key_der, certificate_der,
            private_key_der;
    """ + "".join(f"void f{n}(void) {{ {text} }}" for n, text in enumerate(texts))
    include = ROOT / "components" / "secure_coap" / "include"
    command = ["cc", "-fsyntax-only", "-Werror", f"-I{include}", "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    assert "single_use" not in texts[1]
    assert "SECURE_COAP_KEEP_EARLY_DATA" in texts[3]
