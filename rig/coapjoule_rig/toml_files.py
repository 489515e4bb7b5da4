"""Reads a user's TOML file into its model, with errors that name the key and what it may be."""

import codecs
import tomllib
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from coapjoule_analysis.errors import InputError

MAX_BYTES = 1_000_000

Model = TypeVar("Model", bound=BaseModel)


def read_limited(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes")
    return content


def read_toml(path: Path) -> dict[str, Any]:
    content = read_limited(path)
    # Windows PowerShell writes UTF-16, and Notepad may add a byte order mark.
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return tomllib.loads(content.decode("utf-16" if utf16 else "utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def validate(
    model: type[Model], content: object, origin: object, within: Sequence[int | str] = ()
) -> Model:
    """`within` is where in its file the content stands."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        # A misspelt key also leaves one missing, and the misspelling is the better hint.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise InputError(f"{origin}: {_explain(model, first, within)}") from error


def _explain(model: type[BaseModel], error: ErrorDetails, within: Sequence[int | str]) -> str:
    place = error["loc"]
    key = "".join(
        f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in (*within, *place)
    ).lstrip(".")
    if error["type"] == "extra_forbidden":
        allowed = list(_model_at(model, place[:-1]).model_fields)
        close = get_close_matches(str(place[-1]).lower(), allowed, n=1)
        guess = f" (did you mean {close[0]}?)" if close else ""
        return f"unknown key {key}{guess}; the keys there are {', '.join(allowed)}"
    if error["type"] == "missing":
        return f"the key {key} is missing"
    if error["type"] == "value_error":
        return ": ".join(filter(None, [key, error["msg"].removeprefix("Value error, ")]))
    if error["type"] == "model_type":
        return f"{key} must be a table"
    if error["type"] == "list_type":
        return f"{key} must be a list of tables, each headed [[{key}]]"
    wanted = error["msg"].replace("Input should", "it must").replace(" should", " must")
    return f"{key} is {error['input']!r:.80}, but {wanted[0].lower()}{wanted[1:]}"


def _model_at(model: type[BaseModel], place: Sequence[int | str]) -> type[BaseModel]:
    for part in place:
        if isinstance(part, str) and part in model.model_fields:
            model = next(_models_in(model.model_fields[part].annotation), model)
    return model


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
