"""Keeps the gists of a large bundle on disk, and tells whether they still hold."""

import hashlib
from typing import NamedTuple

from isal.isal_zlib import crc32

from tracelens.index.cache import state_of_the_code
from tracelens.index.row_ids import RowIds
from tracelens.progress import Reporter
from tracelens.records.gists import Gists, read_gists
from tracelens.storage.cache import CacheFolder

_ROWS_WORTH_CACHING = 100_000


class GistCache(NamedTuple):
    folder: CacheFolder
    settings: object  # names the bundle, and all else that its reading depends on


def gists_of(ids: RowIds, cache: GistCache | None, report: Reporter) -> Gists:
    if cache is None or len(ids) < _ROWS_WORTH_CACHING:
        return read_gists(ids, report)
    folder, settings = cache
    streams = [
        (each.file.name, each.file.modified, each.content.size, each.format_name, crc32(each.index.offsets.data))
        for each in ids.streams
    ]
    name = hashlib.sha256(ascii(("gists", settings)).encode()).hexdigest()[:32]
    key = hashlib.sha256(ascii((state_of_the_code(), streams)).encode()).hexdigest()
    stored, arrays = folder.read(name) or ({}, [])
    if stored.get("key") == key:
        return Gists(stored["texts"], arrays[0])
    gists = read_gists(ids, report)
    if not any(stream.content.failure for stream in ids.streams):
        folder.write(name, {"key": key, "texts": gists.texts}, [gists.numbers])
        folder.trim()
    return gists
