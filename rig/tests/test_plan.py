import codecs
from pathlib import Path

import pytest

from coapjoule_analysis.campaign import Campaign
from coapjoule_analysis.errors import InputError
from coapjoule_rig.bench import load_bench
from coapjoule_rig.plan import Case, Plan, load_plan
from coapjoule_rig.resumption import stored_bench, stored_plan

CASE = '[[case]]\nprotocol = "tls13"\n'
DEVICE = '[device]\nport = "COM3"\n'
METER = '[meter]\ndriver = "n6705"\nresource = "TCPIP0::192.0.2.10::5025::SOCKET"\n'


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "mine.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def test_the_built_in_plans_are_the_base_experiment():
    thesis, throughput = load_plan("thesis"), load_plan("throughput")
    protocols = ("coap", "oscore", "tls12", "tls13", "dtls12")
    assert [(c.protocol, c.response_bytes) for c in thesis.case] == [
        (protocol, size) for protocol in protocols for size in (17, 94)
    ]
    assert (thesis.runs, {c.start for c in thesis.case}) == (20, {"cold"})
    assert [case.model_copy(update={"requests": 500}) for case in thesis.case] == throughput.case


def test_blocks_hold_every_case_once_in_an_order_that_the_seed_decides():
    plan = load_plan("thesis")
    schedule = plan.schedule()
    blocks = [tuple(r.case.name for r in schedule if r.block == n) for n in range(1, 21)]
    assert [run.number for run in schedule] == list(range(1, 201))
    assert {frozenset(block) for block in blocks} == {frozenset(c.name for c in plan.case)}
    assert len(set(blocks)) == 20
    assert len({run.seed for run in schedule}) == 200
    assert plan.schedule() == schedule != plan.model_copy(update={"seed": 2}).schedule()


def test_defaults_reach_only_the_cases_that_they_fit(saved):
    text = '[defaults]\ngroup = "x25519"\nrequests = 3\n[[case]]\nprotocol = "coap"\n'
    plan = load_plan(saved(text + CASE + "requests = 4\n"))
    assert [(c.name, c.group, c.requests) for c in plan.case] == [
        ("coap-17", None, 3),
        ("tls13-17", "x25519", 4),
    ]
    assert plan.name == "mine"


def test_lists_give_the_product_with_a_name_for_each(saved):
    text = '[[case]]\nprotocol = ["dtls12", "dtls13"]\nloss = [0, 0.1]\n'
    text += '[[case]]\nname = "mine"\nprotocol = "tls13"\nmutual = [true]\ngroup = ["x25519"]\n'
    assert [case.name for case in load_plan(saved(text)).case] == [
        *("dtls12-17 loss=0", "dtls12-17 loss=0.1", "dtls13-17 loss=0", "dtls13-17 loss=0.1"),
        "mine mutual=true x25519",
    ]


def test_a_listed_default_multiplies_only_the_cases_that_have_the_field(saved):
    text = '[defaults]\ncredentials = ["psk", "ecdsa256"]\nchain_depth = [1, 2]\n'
    plan = load_plan(saved(text + '[[case]]\nprotocol = ["coap", "tls12"]\n'))
    assert [(case.credentials, case.chain_depth) for case in plan.case] == [
        *((None, None), ("psk", None), ("ecdsa256", 1), ("ecdsa256", 2))
    ]


@pytest.mark.parametrize(
    ("fields", "suite"),
    [
        ({"credentials": "psk", "cipher": "aes128-ccm8"}, "TLS_PSK_WITH_AES_128_CCM_8"),
        ({"credentials": "psk", "ecdhe": True}, "TLS_ECDHE_PSK_WITH_AES_128_GCM_SHA256"),
        ({"credentials": "ed25519"}, "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"),
        ({"cipher": "chacha20-poly1305"}, "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256"),
        ({"protocol": "dtls13", "cipher": "aes128-ccm8"}, "TLS_AES_128_CCM_8_SHA256"),
    ],
)
def test_the_suite_follows_from_the_credentials_and_the_cipher(fields, suite):
    case = Case.model_validate({"protocol": "dtls12"} | fields)
    assert case.suite == suite
    named = {"protocol": case.protocol, "credentials": case.credentials, "suite": suite}
    assert Case.model_validate(named) == case


@pytest.mark.parametrize("name", ["thesis", "throughput", "battery", "loss", "payload"])
def test_a_plan_as_a_campaign_records_it_loads_again(name):
    plan = load_plan(name)
    assert Plan.model_validate(plan.model_dump(exclude_none=True)) == plan


def test_the_plan_and_bench_of_a_format_1_campaign_load_for_resuming():
    campaign = Campaign.open(Path(__file__).parents[2] / "analysis" / "tests" / "format-1")
    assert [case.name for case in stored_plan(campaign).case] == ["tls13-17", "oscore-17"]
    assert stored_bench(campaign).meter.driver == "n6705"


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
    ],
)
def test_a_file_saved_on_windows_reads_the_same(saved, encode):
    text = CASE + 'name = "caf\N{LATIN SMALL LETTER E WITH ACUTE}"\n'
    assert load_plan(saved(encode(text))) == load_plan(saved(text))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('[[case]]\nprotocol = "tls14"', ["case[1].protocol", "'tls14'", "tls12, tls13, dtls12"]),
        ('[[case]]\nprotocl = "coap"', ["case[1].protocl", "did you mean protocol?", "requests"]),
        ("run = 3\n" + CASE, ["unknown key run", "did you mean runs?", "defaults"]),
        ("[defaults]\ncpu = 80\n" + CASE, ["defaults.cpu", "cpu_mhz"]),
        ("[defaults]\nrequests = 0\n" + CASE, ["defaults.requests is 0"]),
        (CASE + 'start = "warm"', ["case[1].start", "'cold', 'fast' or 'connected'"]),
        (CASE + "cpu_mhz = 100", ["case[1].cpu_mhz", "80, 160 or 240"]),
        (CASE + 'requests = "3"', ["case[1].requests", "'3'", "integer"]),
        (CASE + "response_bytes = 20000", ["response_bytes", "16390"]),
        (CASE + "timeout_s = nan", ["timeout_s", "finite"]),
        (CASE + 'suite = "AES"', ["case[1]", "suite", "TLS_AES_128_GCM_SHA256"]),
        (CASE + "cookie = true", ["cookie is not for tls13", "dtls12"]),
        (CASE + 'credentials = "mine"', ["credentials", "rsa2048"]),
        (CASE + 'name = "a\\u001b[2J"', ["case[1].name", "control character"]),
        (CASE + "loss = 0.1", ["loss is not for tls13", "TCP", "fake"]),
        (CASE + 'session = "kept"', ["session 'kept'", "new, resumed, early_data"]),
        (CASE + 'session = "resumed"\ntickets = false', ["tickets must be true"]),
        (CASE + "ecdhe = true", ["ecdhe is only for a PSK"]),
        (CASE + 'credentials = "psk"\ngroup = "x25519"', ["group needs ecdhe"]),
        (CASE + 'credentials = ["rsa2048", "psk"]\nmutual = true', ["'tls13-17 psk'", "mutual"]),
        (CASE + "request_payload_bytes = 4", ["POST and PUT"]),
        (CASE + "response_bytes = 6", ["no response has 6 bytes"]),
        (CASE + "requests = []", ["case[1].requests is an empty list"]),
        (CASE + "requests = [[1]]", ["case[1].requests", "integer"]),
        (CASE + f"requests = {[*range(1, 1002)]}", ["limit of 1,000 cases"]),
        (CASE + 'name = ["a", "b"]', ["case[1].name"]),
        ("[defaults]\ncpu_mhz = [80, 90]\n" + CASE, ["defaults.cpu_mhz is 90"]),
        ("defaults = 3\n" + CASE, ["defaults must be a table"]),
        ("case = [3]", ["case[1] must be a table"]),
        ('[[case]]\nprotocol = "tls12"\ncipher = "aes128-ccm"', ["tls12 and rsa2048, cipher"]),
        ('[[case]]\nprotocol = "tls12"\ngroup = "secp256r1mlkem768"', ["only for tls13"]),
        ('[[case]]\nprotocol = "dtls12"\nsession = "kept"\nconnection_id = true', ["wolfSSL"]),
        (CASE + CASE, ["2 cases are called 'tls13-17'"]),
        ('[case]\nprotocol = "coap"', ["[[case]]"]),
        ("[[case]]\nrequests = 2", ["case[1].protocol is missing"]),
        ("", ["case is missing"]),
        ("runs = = 3", ["not valid TOML", "line 1"]),
        (b'name = "caf\xe9"', ["not UTF-8"]),
        pytest.param("#" * 1_000_001, ["1,000,000 bytes"], id="huge"),
        pytest.param("a = " + "[" * 5000, ["not valid TOML"], id="deep"),
    ],
)
def test_a_bad_plan_names_the_key_and_what_it_may_be(saved, content, words):
    with pytest.raises(InputError) as raised:
        load_plan(saved(content))
    assert "\n" not in str(raised.value)
    assert [word for word in ["mine.toml", *words] if word not in str(raised.value)] == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["[device], [virtual], [host]"]),
        (DEVICE + "[virtual]", ["exactly one"]),
        ("[host]\n" + METER, ["[meter] goes only with [device]"]),
        (DEVICE + METER + "volts = 3", ["meter.volts", "voltage"]),
        (DEVICE + METER + "voltage = 5", ["5 V", "max_voltage 3.6 V"]),
        (DEVICE + METER.replace("n6705", "ppk"), ["meter.driver", "'n6705'"]),
        (DEVICE + '[server]\naddress = "laptop"', ["server.address", "IPv4", "auto"]),
        (DEVICE + '[server]\naddress = "0.0.0.0"', ["public_address"]),
        (DEVICE + "[server]\nports = { coap = 1 }", ["server.ports.coap", "udp, dtls, tcp, tls"]),
        (DEVICE + '[wifi]\nssid = "lab"\npassword = "hunter22"', ["wifi.password", "ssid, bssid"]),
        ("[virtual.phases]\nspread = { unit = 1 }", ["virtual.phases.spread.unit", "mean unit_s?"]),
        ('device = "COM3"', ["device must be a table"]),
    ],
)
def test_a_bad_bench_names_the_key_and_what_it_may_be(saved, content, words):
    with pytest.raises(InputError) as raised:
        load_bench(saved(content))
    assert [word for word in words if word not in str(raised.value)] == []
    assert "hunter22" not in str(raised.value)


def test_a_profile_is_found_beside_its_bench(saved):
    path = saved('[virtual]\nprofile = "board.toml"')
    assert load_bench(path).virtual.profile == str(path.parent / "board.toml")
