"""Models from files and from text."""

import os
from collections.abc import Mapping

from qbn import _core, arguments
from qbn.errors import warn
from qbn.model import Model
from qbn.names import expression_of
from qbn.network import Step


def _definitions(params: Mapping[str, object] | None) -> list[str]:
    return [f"{name}={expression_of(value)}" for name, value in arguments.mapping("params", params).items()]


def _model_of(native: _core.Model, definitions: list[str]) -> Model:
    warn("".join(map(str, native.warnings())))
    (name, text), *imported = native.files()
    return Model()._derive(native, Step("parse", (text, name, definitions, dict(imported), False)))


def load(
    path: str | os.PathLike[str], params: Mapping[str, object] | None = None, *, imports_from_disk: bool = True
) -> Model:
    """Any format. `params` replace the model's own; a string is the name of a state."""
    definitions, from_disk = _definitions(params), arguments.flag("imports_from_disk", imports_from_disk)
    return _model_of(_core.Model.load(arguments.path("path", path), definitions, from_disk), definitions)


def parse(
    text: str, params: Mapping[str, object] | None = None, *, name: str = "model.qbn", imports_from_disk: bool = True
) -> Model:
    """The extension of `name` gives the format, so a dynamic model needs one in .dbn."""
    definitions, from_disk = _definitions(params), arguments.flag("imports_from_disk", imports_from_disk)
    source, name = arguments.text("text", text).encode(), arguments.path("name", name)
    return _model_of(_core.Model.parse(source, name, definitions, {}, from_disk), definitions)
