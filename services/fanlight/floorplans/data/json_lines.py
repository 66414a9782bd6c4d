"""Fanlight's own format: one plan on each line."""

import io
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError, model_validator

from fanlight.floorplans.data.plans import Intake, is_gap
from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError
from fanlight.shared.fields import Text
from fanlight.shared.outlines.vocabulary import TARGETS, Flat
from fanlight.shared.tables import read_text


class _Line(Flat):
    # Exports carry more than training needs, such as the rooms.
    model_config = ConfigDict(extra="allow")

    id: Text | None = None
    group: Text | None = None
    targets: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _as_exported(cls, line: Any) -> Any:
        """Names may be in any case, and a target may stand beside the outline, as a data frame's column does."""
        if not isinstance(line, dict):
            return line
        fields = {name.strip().lower(): value for name, value in line.items() if not is_gap(value)}
        beside = {name: fields.pop(name) for name in TARGETS if name in fields}
        if isinstance(targets := fields.get("targets", {}), dict):
            fields["targets"] = beside | targets
        if isinstance(views := fields.get("views"), dict):
            fields["views"] = {name: value for name, value in views.items() if not is_gap(value)}
        return fields


def read_json_lines(path: Path, name: str, intake: Intake) -> None:
    content = read_text(path)
    if content[:100].lstrip().startswith(b"["):
        raise InvalidInputError("It is one JSON array. Save it as JSON Lines, with one plan on each line.")
    for number, text in enumerate(io.BytesIO(content), 1):
        if text.isspace():
            continue
        source = f"{name}, line {number}"
        try:
            line = _read_line(text)
        except InvalidInputError as error:
            intake.reject(source, str(error))
        else:
            # A misspelt `group` or `unit` would spoil the model unseen. The rest of an export is not kept.
            while line.model_extra:
                intake.remarks[f"The field {line.model_extra.popitem()[0][:100]!r} was ignored."] += 1
            intake.add(line.id or source, line.group or None, line, line.targets, source)


def _read_line(text: bytes) -> _Line:
    try:
        return _Line.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
    if fault["loc"]:
        raise InvalidInputError(f"{fault['loc'][0]}: {fault['msg']}.")
    if "recursion limit" in fault["msg"]:
        raise InvalidInputError(f"JSON may be nested {limits.JSON_DEPTH} levels deep.")
    raise InvalidInputError("The line is not one whole JSON object.")
