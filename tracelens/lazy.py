"""Values that are worked out once, when they are first asked for."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar, cast

_Value = TypeVar("_Value")
_Owner = TypeVar("_Owner")
_Key = TypeVar("_Key")


class Memo(dict[_Key, _Value]):
    """It forgets everything once it is full. Looking up costs no more than in any dict."""

    def __init__(self, most: int) -> None:
        self._most = most

    def __setitem__(self, key: _Key, value: _Value) -> None:
        if len(self) >= self._most:
            self.clear()
        super().__setitem__(key, value)


class cached_property(Generic[_Owner, _Value]):  # noqa: N801 - it stands in for that of functools
    """In Python 3.11, that of functools has one lock for all instances: one diagnosis would hold up every other."""

    def __init__(self, work: Callable[[_Owner], _Value]) -> None:
        self._work, self._name, self.__doc__ = work, work.__name__, work.__doc__

    def __get__(self, instance: _Owner, _owner: type | None = None) -> _Value:
        if instance is None:
            return cast(_Value, self)
        known = vars(instance)
        with known.setdefault(f"{self._name} lock", threading.RLock()):
            if self._name not in known:
                known[self._name] = self._work(instance)
        return cast(_Value, known[self._name])


class unlocked_property(cached_property[_Owner, _Value]):  # noqa: N801
    """For small values of which there are very many: a lock would cost more than working one out twice."""

    def __get__(self, instance: _Owner, _owner: type | None = None) -> _Value:
        if instance is None:
            return cast(_Value, self)
        value = self._work(instance)
        setattr(instance, self._name, value)
        return value
