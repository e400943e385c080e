"""What a report needs of an investigation, which stands above it in the layers."""

from pathlib import Path
from typing import Protocol

from tracelens.diagnosis.stacks import Stack
from tracelens.sources.locator import Location
from tracelens.timeline.corpus import Corpus
from tracelens.views.notebook import Notebook


class Subject(Protocol):
    name: str
    paths: list[Path]
    corpus: Corpus

    @property
    def warnings(self) -> list[str]: ...

    @property
    def notebook(self) -> Notebook: ...

    def locate(self, stack: Stack) -> list[Location]: ...
