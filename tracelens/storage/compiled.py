"""Keeps the compiled triggers from one run to the next: they take a third of a second to make and none to load."""

import hashlib
import platform
from collections.abc import Callable

import numpy as np

from tracelens.storage.cache import CacheFolder

_FOLDER = "triggers"
_MOST_BYTES = 16 << 20
_may_write = False


def allow_writing(is_allowed: bool) -> None:
    """For the whole process, whose bundles all share the triggers."""
    global _may_write
    _may_write = is_allowed


def stored_or_made(key: object, make: Callable[[], bytes]) -> bytes:
    """`key` is all that the result depends on."""
    folder = CacheFolder(_MOST_BYTES, _FOLDER, create=_may_write)
    name = hashlib.sha256(ascii((platform.machine(), key)).encode()).hexdigest()[:32]
    if folder.is_usable and (entry := folder.read(name)):
        return entry[1][0].tobytes()
    made = make()
    if folder.is_usable and _may_write:
        folder.write(name, None, [np.frombuffer(made, np.uint8)])
        folder.trim()
    return made
