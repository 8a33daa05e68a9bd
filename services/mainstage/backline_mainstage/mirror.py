"""Our picture of MainStage. A snapshot replaces it whole or not at all; doubt marks it stale."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from backline_mainstage import controls
from backline_mainstage.msp2 import Frame, LostFrame, OtherSysex, Received
from backline_mainstage.reports import (
    FIELD_COUNTS,
    BadReport,
    Fields,
    Parameter,
    PartialSnapshot,
    Snapshot,
    greeted_capabilities,
    read_parameter,
)
from backline_service.errors import RackError, Unavailable, quoted

FRESH_FOR_S = 3.0
MAX_PROFILES = 8
_PROFILE_ERRORS = {
    "no_snapshot": "MainStage has reported no selection yet. Open a concert and select a patch.",
    "snapshot_limit": "The open concert's patch list is over 4,096 rows or 4 MiB. Shorten it.",
    "invalid_snapshot": "MainStage gave the profile an unreadable selection. Select a patch.",
}


@dataclass
class _Profile:
    """One running copy of the device profile. MainStage may run several."""

    name: str
    capabilities: tuple[str, ...]
    snapshot: Snapshot | None = None
    parameter: Parameter | None = None
    # The profile's own name can repeat after a relaunch. With this before it, a session cannot.
    prefix: str = field(default_factory=lambda: secrets.token_hex(6))

    @property
    def session(self) -> str:
        return f"{self.prefix}.{self.name}"


@dataclass
class PendingRefresh:
    """A refresh that is waiting for its answer."""

    id: str
    answer: Snapshot | RackError | None = None
    # A fault that could not be tied to this request, and may be why no answer came.
    suspect: str | None = None
    # The answer to an earlier request has come since this one was last sent.
    overtaken: bool = False


class Mirror:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._profiles: dict[str, _Profile] = {}
        self._current: _Profile | None = None
        self._assembly: PartialSnapshot | None = None
        # The rest of a snapshot that was dropped is no further news.
        self._skipping = False
        self._doubt: str | None = "MainStage has not answered yet. Call mainstage_refresh."
        self._fresh_until = 0.0
        self.request: PendingRefresh | None = None
        self.snapshot: Snapshot | None = None

    @property
    def stale_reason(self) -> str | None:
        if self._doubt is None and self._clock() > self._fresh_until:
            return f"No report in the last {FRESH_FOR_S:g} s, which is normal when idle."
        return self._doubt

    @property
    def capabilities(self) -> tuple[str, ...]:
        """Empty unless a profile is running."""
        running = list(self._profiles.values())
        if self._current and self._is_running(self._current):
            return self._current.capabilities
        return running[-1].capabilities if running else ()

    @property
    def parameter(self) -> Parameter | None:
        return self._current.parameter if self._current else None

    @property
    def parameter_stale_reason(self) -> str | None:
        parameter, snapshot = self.parameter, self.snapshot
        if parameter and snapshot and parameter.selection_revision != snapshot.revision:
            return "The selection has changed since."
        return self.stale_reason

    @property
    def is_receiving(self) -> bool:
        return self._assembly is not None

    def doubt(self, reason: str) -> None:
        self._doubt = reason

    def ask(self, request_id: str) -> PendingRefresh:
        self.request = PendingRefresh(request_id)
        return self.request

    def stop_asking(self) -> None:
        if self._assembly and self._assembly.request_id:
            self._assembly, self._skipping = None, True
        self.request = None

    def disconnect(self, why: RackError) -> None:
        """Whatever answers after this is a new session."""
        self._profiles.clear()
        self._assembly, self._skipping = None, True
        self._doubt = why.message
        self._answer(why)

    def hear(self, heard: Received) -> None:
        match heard:
            case OtherSysex(reason):
                self._doubt = reason
            case LostFrame(reason):
                self._fault(reason)
            case Frame(kind, fields) if kind in FIELD_COUNTS:
                try:
                    self._take(kind, fields)
                except BadReport as fault:
                    self._fault(str(fault))

    def _take(self, kind: str, fields: Fields) -> None:
        if len(fields) != FIELD_COUNTS[kind]:
            raise BadReport(f"A `{kind}` frame had {len(fields)} fields.")
        if kind == "hello":
            self._hello(fields)
        elif kind == "goodbye":
            self._goodbye(fields[0])
        elif kind == "error":
            self._error(*fields)
        elif kind == "parameter":
            self._parameter(fields)
        elif kind == "snapshot_begin":
            self._begin(fields)
        elif self._assembly is None:
            if not self._skipping:
                raise BadReport("Part of a snapshot arrived without its beginning.")
        elif kind == "snapshot_end":
            self._commit(self._assembly, fields)
        else:
            self._assembly.add(kind, fields)

    def _hello(self, fields: Fields) -> None:
        # Every answer opens with this, so a snapshot that lost its end cannot spoil the next.
        if self._assembly:
            self._fault("A snapshot was cut off.")
        name = fields[2]
        known = self._profiles.pop(name, None)
        capabilities = greeted_capabilities(fields)
        if known is None or known.capabilities != capabilities:
            known = _Profile(name, capabilities)
            self._doubt = "The profile has started a new session."
        self._profiles[name] = known
        if len(self._profiles) > MAX_PROFILES:
            del self._profiles[next(iter(self._profiles))]

    def _goodbye(self, name: str) -> None:
        profile = self._profiles.pop(name, None)
        if profile and profile is self._current:
            self._doubt = "MainStage has unloaded the profile. It may load it again."
            self._answer(Unavailable(self._doubt))

    def _error(self, request_id: str, code: str, message: str) -> None:
        if not request_id or self._is_awaited(request_id):
            unknown = f"The profile reported {quoted(code)}: {quoted(message)}."
            self._doubt = _PROFILE_ERRORS.get(code, unknown)
            if request_id:
                self._answer(Unavailable(self._doubt))
        elif self.request:
            self.request.overtaken = True

    def _parameter(self, fields: Fields) -> None:
        profile = self._greeted(fields[0])
        if controls.PARAMETER not in profile.capabilities:
            raise BadReport("The profile reported a parameter that it does not offer.")
        report, last = read_parameter(fields, profile.session, time.time()), profile.parameter
        if last is None or report.sequence > last.sequence:
            profile.parameter = report
        elif report != last:
            raise self._contradiction(profile, "The profile's parameter reports went backwards.")

    def _begin(self, fields: Fields) -> None:
        overlapped, request_id = self._assembly, fields[2]
        if overlapped and overlapped.request_id:
            self._fault("Two snapshots overlapped.")
            return
        if request_id and not self._is_awaited(request_id):
            if overlapped:
                self._fault("Two snapshots overlapped.")
            if self.request:
                self.request.overtaken = True
            self._skipping = True
            return
        self._assembly, self._skipping = PartialSnapshot(fields), False
        if overlapped:
            raise BadReport("Two snapshots overlapped.")
        self._greeted(fields[0])
        self._doubt = "A snapshot is incomplete."

    def _commit(self, assembly: PartialSnapshot, closing: Fields) -> None:
        selection, items = assembly.finish(closing)
        profile = self._greeted(assembly.profile_name)
        snapshot = Snapshot(
            profile.session, assembly.revision, selection, items, profile.capabilities, time.time()
        )
        if last := profile.snapshot:
            if snapshot.revision < last.revision:
                raise self._contradiction(profile, "The profile's revision went backwards.")
            if snapshot.revision == last.revision and snapshot != last:
                raise self._contradiction(profile, "The content changed under an old revision.")
        profile.snapshot, self._assembly = snapshot, None
        current = self._current
        if (
            assembly.request_id
            or not current
            or current is profile
            or not self._is_running(current)
        ):
            self._current, self.snapshot, self._doubt = profile, snapshot, None
            self._fresh_until = self._clock() + FRESH_FOR_S
        else:
            # Following whichever copy spoke last would change the session at every selection.
            self._doubt = "Another copy of the profile has reported. Call mainstage_refresh."
        if assembly.request_id:
            self._answer(snapshot)

    def _contradiction(self, profile: _Profile, what: str) -> BadReport:
        """Probably a relaunch that reused the name, so the next answer starts a new session."""
        del self._profiles[profile.name]
        return BadReport(what)

    def _fault(self, reason: str) -> None:
        self._doubt = reason
        if self._assembly and self._assembly.request_id:
            suspect = self.request.suspect if self.request else None
            causes = " ".join(dict.fromkeys(filter(None, (suspect, reason))))
            self._answer(Unavailable(f"{causes} Call mainstage_refresh.", code="bad_feedback"))
        elif self.request:
            self.request.suspect = self.request.suspect or reason
        self._assembly, self._skipping = None, True

    def _greeted(self, name: str) -> _Profile:
        if name not in self._profiles:
            raise BadReport("A profile reported without having said hello.")
        return self._profiles[name]

    def _is_running(self, profile: _Profile) -> bool:
        return self._profiles.get(profile.name) is profile

    def _is_awaited(self, request_id: str) -> bool:
        return bool(self.request and self.request.id == request_id and not self.request.answer)

    def _answer(self, answer: Snapshot | RackError) -> None:
        if self.request and self.request.answer is None:
            self.request.answer = answer
