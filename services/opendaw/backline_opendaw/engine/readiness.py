"""What would stop the engine from starting, found without starting it."""

from backline_opendaw.engine.bundle import Bundle
from backline_opendaw.engine.programs import NO_NODE, Problem, find_chromiums, find_npm, no_chromium
from backline_opendaw.engine.settings import EngineSettings


def problems(settings: EngineSettings | None = None) -> list[Problem]:
    """Each is a (what, fix) pair. An engine that is unbuilt but can be built is no problem."""
    settings = settings or EngineSettings()
    found = []
    if not find_chromiums(settings):
        found.append(no_chromium(settings))
    if Bundle(settings.cache).needs_npm and find_npm() is None:
        found.append(NO_NODE)
    return found
