"""Reads a stream's bytes after it was indexed, when its file may have been cut short or replaced."""

from tracelens.bundle.content import Content
from tracelens.errors import cause_of


class WatchedContent:
    """Content that remembers why a read failed, so that the user can be warned once for the whole file."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._failure: str | None = None
        self.size = content.size

    @property
    def failure(self) -> str | None:
        return self._failure

    def read(self, offset: int, length: int) -> bytes:
        """Raises OSError."""
        try:
            return self._content.read(offset, length)
        except OSError as error:
            self._failure = cause_of(error)
            raise
