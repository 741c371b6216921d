"""The one error that bad input raises."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and, where there is one, the cure."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"this needs {module}, which is in the '{extra}' extra: "
            f'run pip install ".[{extra}]" in a clone of the project'
        ) from None
