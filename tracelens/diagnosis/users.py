"""The names of uids, from records that give both."""

import re
from collections import defaultdict
from functools import cached_property

from tracelens.diagnosis.observations import is_a_controllers
from tracelens.progress import quietly
from tracelens.scan.sweep import Piece, sweep
from tracelens.timeline.corpus import Corpus


class UserNames:
    """The logs are read when the first name is asked for."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def described(self, uid: str) -> str:
        """Its name. Root's uid, and one with no name or with several, stay as they are."""
        if not uid.isdigit() or uid == "0" or len(names := self._names.get(uid, set())) != 1:
            return uid
        return min(names)

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        catalog = self._corpus.catalog
        patterns = [re.compile(system.user_and_uid.encode()) for system in catalog.systems if system.user_and_uid]
        streams = [
            stream for stream in self._corpus.streams if stream.origin.format is None or is_a_controllers(stream)
        ]

        def look(piece: Piece) -> set[tuple[bytes, bytes]]:
            return {pair for pattern in patterns for pair in pattern.findall(piece.data)}

        names = defaultdict(set)
        for pairs in sweep(streams, look, "Reading users' names", quietly):
            for name, uid in pairs:
                names[uid.decode()].add(name.decode())
        return names
