"""Read HPC cluster logs and crash reports, and say why something died."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tracelens.api import Bundle, open_bundle
    from tracelens.errors import TracelensError
    from tracelens.values import (
        Culprit,
        Effect,
        Event,
        Evidence,
        FileInfo,
        Finding,
        Frame,
        InlinedCall,
        Job,
        Message,
        Node,
        Signal,
        Stack,
    )

__version__ = "0.1.0"
__all__ = [
    "Bundle",
    "Culprit",
    "Effect",
    "Event",
    "Evidence",
    "FileInfo",
    "Finding",
    "Frame",
    "InlinedCall",
    "Job",
    "Message",
    "Node",
    "Signal",
    "Stack",
    "TracelensError",
    "open_bundle",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """On demand, so that `tracelens --help` does not wait for NumPy."""
        if name not in __all__:
            raise AttributeError(f"module 'tracelens' has no attribute {name!r}")
        module = {"Bundle": "api", "open_bundle": "api", "TracelensError": "errors"}.get(name, "values")
        return getattr(import_module(f"tracelens.{module}"), name)
