"""The source that is shown for a frame."""

from dataclasses import replace
from pathlib import Path

from tracelens.errors import TracelensError, cause_of
from tracelens.sources.locator import Location, read_source


def source_text(path: Path) -> str:
    """Raises TracelensError."""
    try:
        return read_source(path)
    except OSError as error:
        raise TracelensError(f"{path}: {cause_of(error)}") from error


def at_function_start(location: Location) -> Location:
    """For a frame whose line lies outside its function in this version of the source."""
    note = f"The function's start. The trace's line {location.line} is probably of another version."
    return replace(location, line=location.function_line, note=note, function_line=None, is_function_start=True)
