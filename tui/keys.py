"""Key bindings: declared beside what they do, and rebound by id in the configuration file.

Textual's own bindings act some time after their key, so of keys that arrive together over a slow link, the ones
meant for a prompt would run as commands. These act in order.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar

from textual.events import Key

from tracelens.errors import TracelensError

_Method = TypeVar("_Method", bound=Callable[..., None])
# What the footer says about a key. A function of the key's owner may return None for a key that does nothing now.
Hint = str | Callable[[Any], str | None] | None
_SPELLED = {" ": "space", ",": "comma"}
_NAMED = "enter|tab|space|comma|escape|backspace|delete|insert|up|down|left|right|home|end|pageup|pagedown|f[0-9]{1,2}"
_KEY = re.compile(rf"\S|(?:(?:ctrl|alt|shift)\+)*(?:{_NAMED})|(?:(?:ctrl|alt)\+)+[a-z]")
_SHOWN = {"pagedown": "PgDn", "pageup": "PgUp", "escape": "Esc", "comma": ","}


@dataclass(frozen=True, slots=True)
class Binding:
    id: str  # users' configuration files name it, so it never changes
    keys: tuple[str, ...]
    meaning: str
    method: str
    arguments: tuple[object, ...]
    hint: Hint


def key(name: str, keys: str, meaning: str, *arguments: object, hint: Hint = None) -> Callable[[_Method], _Method]:
    def declare(method: _Method) -> _Method:
        binding = Binding(name, tuple(keys.split(",")), meaning, method.__name__, arguments, hint)
        method.__dict__.setdefault("bindings", []).insert(0, binding)
        return method

    return declare


@cache
def declared_in(owner: type) -> list[Binding]:
    members = (member for member in vars(owner).values() if callable(member))
    return [binding for member in members for binding in getattr(member, "__dict__", {}).get("bindings", ())]


@cache
def _inherited_by(owner: type) -> list[Binding]:
    return [binding for each in owner.__mro__ for binding in declared_in(each)]


def bindings_of(owner: object) -> list[Binding]:
    kind: type = type(owner)
    return _inherited_by(kind)


def name_of(event: Key) -> str:
    is_plain = event.is_printable and not event.key.startswith(("ctrl+", "alt+"))
    return _SPELLED.get(event.character or "", event.character or "") if is_plain else event.key


class Keymap:
    def __init__(self, chosen: Mapping[str, str], screens: Iterable[list[Binding]]) -> None:
        """Raises TracelensError, which names the entry of `chosen`."""
        self._chosen = {name: tuple(filter(None, map(str.strip, keys.split(",")))) for name, keys in chosen.items()}
        # A key that the user gave away no longer does what it did on that screen.
        self._taken: dict[Binding, set[str]] = {}
        known: set[str] = set()
        for bindings in screens:
            known.update(binding.id for binding in bindings)
            owners: dict[str, str] = {}
            for name, each in ((b.id, each) for b in bindings for each in self._chosen.get(b.id, ())):
                if owners.setdefault(each, name) != name:
                    raise TracelensError(f"keys.{name}: {each} is already given to {owners[each]}")
            for binding in bindings:
                self._taken[binding] = self._taken.get(binding, set(owners)) & set(owners)
        for name, keys in self._chosen.items():
            if name not in known:
                close = get_close_matches(name, known, 1)
                raise TracelensError(f"keys.{name}: " + (f"did you mean {close[0]}?" if close else "? lists the ids"))
            for each in (each for each in keys if not _KEY.fullmatch(each)):
                raise TracelensError(f"keys.{name}: {each!r} is not a key such as x, X, comma, ctrl+x, enter or f5")

    def keys(self, binding: Binding) -> tuple[str, ...]:
        if not self._chosen:
            return binding.keys
        unclaimed = tuple(each for each in binding.keys if each not in self._taken.get(binding, ()))
        return self._chosen.get(binding.id, unclaimed)

    def names(self, binding: Binding) -> list[str]:
        """As people write them."""
        return [_SHOWN.get(each) or (each if len(each) == 1 else each.title()) for each in self.keys(binding)]

    def is_chosen(self, binding: Binding) -> bool:
        return binding.id in self._chosen
