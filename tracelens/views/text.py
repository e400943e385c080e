"""The two text functions that every screen needs. The first screen waits for this module, so it stays light."""

from tracelens.parsers.text import counted, visible

__all__ = ["counted", "visible"]
