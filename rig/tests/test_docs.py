"""The manual's examples work, and its tables leave nothing out."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main
from pydantic import BaseModel

from coapjoule_analysis import tables
from coapjoule_rig import bench, cli
from coapjoule_rig.meters.settings import MeterSettings
from coapjoule_rig.plan import Case, Plan, load_plan

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def examples(language):
    texts = (path.read_text(encoding="utf-8") for path in PAGES)
    return [code for text in texts for code in re.findall(f"```{language}\n(.*?)```", text, re.S)]


@pytest.mark.parametrize("example", examples("toml"))
def test_each_plan_and_bench_loads(tmp_path, example):
    (tmp_path / "example.toml").write_text(example, encoding="utf-8")
    load = load_plan if "[[case]]" in example else bench.load_bench
    assert isinstance(load(tmp_path / "example.toml"), BaseModel)


@pytest.mark.parametrize("example", examples("python"))
def test_each_python_example_runs(tmp_path, example):
    finished = subprocess.run(
        [sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    assert "handshake.certificate" in finished.stdout or "tls13-17" in finished.stdout


def test_each_command_line_is_accepted():
    commands = typer.main.get_command(cli.app).commands
    lines = [shlex.split(line, comments=True) for line in "".join(examples("sh")).splitlines()]
    ours = [words[1:] for words in lines if words[:1] == ["coapjoule"]]
    assert ours
    for name, *arguments in ours:
        commands[name].make_context(name, arguments)  # Parses them, and runs nothing.


def test_every_column_is_documented():
    columns = tables.RUN_COLUMNS | tables.PHASE_COLUMNS | tables.SUMMARY_COLUMNS
    columns |= tables.OPERATION_COLUMNS | tables.SERVER_OPERATION_COLUMNS
    text = page("campaigns.md")
    assert [name for name in columns | tables.BASELINE_COLUMNS if f"`{name}`" not in text] == []


def test_every_key_command_and_option_is_documented():
    sections = {"device": bench.DeviceSettings, "wifi": bench.WifiSettings}
    sections |= {"server": bench.ServerSettings, "virtual": bench.VirtualSettings}
    names = [f"`{name}.{key}`" for name, model in sections.items() for key in model.model_fields]
    names += [f"`{key}`" for key in Plan.model_fields | Case.model_fields]
    for name, command in typer.main.get_command(cli.app).commands.items():
        options = (option for parameter in command.params for option in parameter.opts)
        names += [f"`coapjoule {name}", *(option for option in options if option.startswith("--"))]
    text = "".join(path.read_text(encoding="utf-8") for path in PAGES)
    assert [name for name in names if name not in text] == []
    meters = page("meters.md")
    assert [key for key in MeterSettings.model_fields if f"`meter.{key}`" not in meters] == []


def _anchor(title):
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        text = (path.parent / (target or path.name)).read_text(encoding="utf-8")
        headings = re.findall(r"^#+ (.*)", text, re.M)
        assert not anchor or anchor in [_anchor(title) for title in headings]


def test_the_readme_lists_every_page():
    manual = PAGES[0].read_text(encoding="utf-8").partition("## Manual")[2]
    assert [path.name for path in PAGES[1:] if f"(docs/{path.name})" not in manual] == []


def test_every_source_path_exists():
    text = "".join(path.read_text(encoding="utf-8") for path in PAGES)
    folders = "analysis|benchmarks|certs|components|main|rig|server"
    paths = re.findall(rf"(?<=[` ])(?:{folders})/[\w./-]*\w", text)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_module_that_the_architecture_names_exists():
    modules = {
        path.name for folder in ("analysis", "rig") for path in (ROOT / folder).rglob("*.py")
    }
    named = set(re.findall(r"`(\w+\.py)`", page("architecture.md")))
    assert named
    assert named - modules == set()
