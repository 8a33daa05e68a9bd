"""What the tools that take a list of audio files share."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from backline.rack.v1.results_pb2 import Failure
from backline_service import wire
from backline_service.audio_formats import is_audio_name
from backline_service.errors import InvalidArgument, LimitExceeded, RackError, quoted
from backline_service.workspace import Workspace

MAX_FILES = 64

# The path as results show it, and the file or why there is none.
Entry = tuple[str, Path | RackError]


def entries(workspace: Workspace, given: Sequence[str]) -> list[Entry]:
    """Each file once, with folders replaced by the audio files directly in them."""
    found: dict[str, Path | RackError] = {}
    for name in given:
        try:
            found |= {workspace.relative(path): path for path in _files(workspace, name)}
        except RackError as error:
            found[name] = error
    if len(found) > MAX_FILES:
        raise LimitExceeded(f"That is {len(found)} files. Give at most {MAX_FILES} at once.")
    return list(found.items())


def failure_of_file(error: Exception) -> Failure:
    failure = wire.failure_of(error)
    failure.ClearField("outcome")
    return failure


def failure_of_all(errors: Sequence[Failure], outcome: str = "") -> Failure:
    """For a call in which no file succeeded."""
    first = errors[0]
    count = f"All {len(errors)} files failed. The first: " if len(errors) > 1 else ""
    message = count + first.message
    return Failure(code=first.code, message=message, outcome=outcome, nearest=first.nearest)


def _files(workspace: Workspace, name: str) -> Iterator[Path]:
    if not name.strip():
        raise InvalidArgument("A path is empty. Name an audio file or a folder.")
    folder = workspace.existing(name)
    if not folder.is_dir():
        yield workspace.readable(name)
        return
    inside = [
        path
        for path in sorted(folder.iterdir())
        if is_audio_name(path.name) and workspace.is_visible(path) and path.is_file()
    ]
    if not inside:
        raise InvalidArgument(f"The folder {quoted(name)} has no audio files directly in it.")
    yield from inside
