"""Every name that a release gave its users is still there."""

import inspect
import pkgutil
import re
import tomllib
from pathlib import Path
from typing import get_args

import pytest
import typer.main
from pydantic import BaseModel

from coapjoule_analysis import analyze
from coapjoule_rig import cli
from coapjoule_rig.bench import Bench
from coapjoule_rig.plan import Plan

ROOT = Path(__file__).parents[2]
RELEASED = tomllib.loads(Path(__file__).with_name("released_names.toml").read_text("utf-8"))


def commands(_folder):
    for name, command in typer.main.get_command(cli.app).commands.items():
        options = (option for parameter in command.params for option in parameter.opts)
        yield name, [option for option in options if option.startswith("-")]


def _models(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models(inner)


def _keys(table, models):
    fields = [item for model in models for item in model.model_fields.items()]
    yield table, [key for key, _ in fields]
    for key, field in fields:
        if inner := list(_models(field.annotation)):
            yield from _keys(f"{table}.{key}", inner)


def keys(_folder):
    yield from _keys("plan", [Plan])
    yield from _keys("bench", [Bench])


def columns(folder):
    analyze(ROOT / "analysis/tests/format-1").write(folder)
    for path in sorted(folder.glob("*.csv")):
        yield path.name, path.read_text("utf-8").partition("\n")[0].split(",")


def python(_folder):
    for name in RELEASED["python"]:
        yield name, list(inspect.signature(pkgutil.resolve_name(name)).parameters)


def _found(pattern, *places):
    texts = (path.read_text("utf-8") for place in places for path in sorted(ROOT.glob(place)))
    return re.findall(pattern, re.sub(r"(?s)/\*.*?\*/", "", "".join(texts)))


def c(_folder):
    for name in ("secure_coap", "energy_marks", "edhoc"):
        headers = f"components/{name}/include/*.h"
        yield name, _found(rf"(?i)\b{name}_\w+", headers)
        yield f"{name} members", _found(r"(\w+)(?:\[\w*\])?;", headers)
    yield "Kconfig", _found(r"\bconfig ([A-Z]\w+)", "components/*/Kconfig", "main/Kconfig*")


def serial(_folder):
    yield "run", _found(r"\n    (?:NUMBER|CHOICE|TEXT|HEX)\((\w+)", "main/run_settings.c")
    sources = "main/*.c", "main/esp32/*.c", "components/energy_marks/*.c"
    yield "replies", _found(r'energy_marks_line_\w+\([^";]*"(\w+)"', *sources)


@pytest.mark.parametrize("kind", [commands, keys, columns, python, c, serial])
def test_no_released_name_is_gone(kind, tmp_path):
    today = dict(kind(tmp_path))
    released = RELEASED[kind.__name__]
    assert [group for group in released if group not in today] == []
    names = ((group, name) for group, text in released.items() for name in text.split())
    assert [(group, name) for group, name in names if name not in today[group]] == []
