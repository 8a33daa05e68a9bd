"""The services that `backline up` can start as local processes."""

from dataclasses import dataclass
from importlib.util import find_spec

from backline_service.errors import InvalidArgument, quoted
from backline_service.installation import shortfalls


@dataclass(frozen=True)
class LocalService:
    """Its name is also its extra's, and its package is `backline_<name>`."""

    name: str
    # Modules of its extra that it cannot start without. Its tools import the others late.
    needs: tuple[str, ...] = ()
    # Whether `python -m backline_<name>.setup` has something to fetch or build.
    has_setup: bool = False

    @property
    def package(self) -> str:
        return f"backline_{self.name}"

    def missing_extra(self) -> tuple[str, str] | None:
        """What is missing and the fix, if the service cannot run in this installation."""
        missing = [module for module in self.needs if find_spec(module) is None]
        if not missing:
            return None
        if recorded := shortfalls(self.name):
            causes, fixes = zip(*recorded, strict=True)
            what = f"The {self.name} service is not installed."
            return " ".join([what, *causes]), " ".join(dict.fromkeys(fixes))
        return (
            f"The {self.name} service is not installed: it lacks {', '.join(missing)}.",
            f'Install Backline with that extra, as in: pip install ".[{self.name}]"',
        )


SERVICES = (
    LocalService("console", ("pythonosc",)),
    LocalService("mainstage", ("lupa", "mido")),
    LocalService(
        "opendaw", ("playwright", "av", "mido", "PIL", "scipy", "soundfile", "soxr"), has_setup=True
    ),
    LocalService("stems", ("av", "demucs", "pymss_core", "soundfile", "soxr", "torch", "yaml")),
    LocalService("corpus", ("markdown_it", "numpy", "yaml")),
    LocalService("show", ("av", "charset_normalizer", "soundfile", "soxr", "yaml")),
    LocalService("player", ("av", "soundfile", "soxr")),
)


def chosen_services(names: str | None) -> list[LocalService]:
    if names is None:
        return list(SERVICES)
    wanted = set(names.lower().replace(",", " ").split()) - {"none"}
    known = [service.name for service in SERVICES]
    if unknown := sorted(wanted - set(known)):
        raise InvalidArgument(
            f"There is no service {quoted(unknown[0])}. The services are {', '.join(known)}."
        )
    return [service for service in SERVICES if service.name in wanted]
