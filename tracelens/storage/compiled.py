"""Keeps the compiled triggers from one run to the next: they take a third of a second to make and none to load."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from tracelens.storage.cache import CacheFolder

BESIDE_THE_BYTECODE = Path(__file__).parent / "__pycache__" / "triggers"
_MOST_BYTES = 16 << 20
_may_write_at_home = False


def allow_writing_at_home(is_allowed: bool) -> None:
    """For the whole process, whose bundles all share the triggers."""
    global _may_write_at_home
    _may_write_at_home = is_allowed


def stored_or_made(key: object, make: Callable[[], bytes]) -> bytes:
    """`key` is all that the result depends on. It is kept in the user's cache if the installation is not theirs."""
    with suppress(OSError):
        BESIDE_THE_BYTECODE.parent.mkdir(exist_ok=True)  # as Python would make it, and not as a private one
    folder, may_write = CacheFolder(_MOST_BYTES, BESIDE_THE_BYTECODE), True
    if not (folder.is_usable and os.access(BESIDE_THE_BYTECODE, os.W_OK)):
        may_write = _may_write_at_home
        folder = CacheFolder(_MOST_BYTES, user_cache_path("tracelens") / "triggers", create=may_write)
    name = hashlib.sha256(ascii((os.uname().machine, key)).encode()).hexdigest()[:32]
    if folder.is_usable and (entry := folder.read(name)):
        return entry[1][0].tobytes()
    made = make()
    if folder.is_usable and may_write:
        folder.write(name, None, [np.frombuffer(made, np.uint8)])
        folder.trim()
    return made
