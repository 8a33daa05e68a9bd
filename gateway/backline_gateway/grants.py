"""Who has signed in without holding the rack's token: browsers, hosted clients, and unused links.

Only hashes are stored. A grant ends when the token under which it was given is changed.
"""

import hashlib
import logging
import secrets
import time
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from backline_service.errors import NotFound
from backline_service.profiles import Profile
from backline_service.workspace import write_atomically

log = logging.getLogger(__name__)

LINK_LIFETIME_S = 15 * 60
IDLE_LIFETIME_S = 180 * 24 * 3600
# Of each kind and scope. Past it, the one unused for longest ends.
MAX_GRANTS = 100
# A use is recorded no more often than this.
USE_STEP_S = 3600


class Scope(StrEnum):
    FULL = "full"
    READ = "read"
    STAGE = "stage"


class Kind(StrEnum):
    LINK = "link"
    BROWSER = "browser"
    CLIENT = "client"


@dataclass
class Delegation:
    """What a grant to an OAuth client also holds."""

    client_id: str
    # The one MCP endpoint that its tokens open.
    profile: Profile
    asked_scopes: list[str]
    refresh_hash: str = ""
    # Refresh tokens that were exchanged, with the time of that. The newest is last.
    spent: list[tuple[str, float]] = field(default_factory=list)


@dataclass
class Grant:
    id: str
    kind: Kind
    scope: Scope
    name: str
    given_under: str
    token_hash: str
    created_at: float
    used_at: float
    token_expires_at: float | None = None
    delegation: Delegation | None = None

    @property
    def has_lapsed(self) -> bool:
        lifetime_s = LINK_LIFETIME_S if self.kind is Kind.LINK else IDLE_LIFETIME_S
        return time.time() > self.used_at + lifetime_s


class _Stored(BaseModel):
    version: Literal[1] = 1
    grants: list[Grant]


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def hash_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Grants:
    """A workspace has one HTTP gateway, so nothing else writes the file."""

    def __init__(self, path: Path, token: str, read_token: str) -> None:
        self._path = path
        self._given_under = dict.fromkeys(Scope, hash_of(token)[:16])
        self._given_under[Scope.READ] = hash_of(f"{token} {read_token}")[:16]
        self._grants: list[Grant] = []
        try:
            stored = _Stored.model_validate_json(path.read_bytes()).grants
        except FileNotFoundError:
            return
        except ValidationError:
            log.warning("%s cannot be read, so everyone must sign in again", path)
            return
        self._grants = [
            each for each in stored if each.given_under == self._given_under[each.scope]
        ]

    def current(self) -> list[Grant]:
        return [grant for grant in self._grants if not grant.has_lapsed]

    def give(
        self, kind: Kind, scope: Scope, name: str, delegation: Delegation | None = None
    ) -> tuple[Grant, str]:
        """A new grant and its token."""
        token, now = new_secret(), time.time()
        grant = Grant(
            id=secrets.token_hex(4),
            kind=kind,
            scope=scope,
            name=name,
            given_under=self._given_under[scope],
            token_hash=hash_of(token),
            created_at=now,
            used_at=now,
            delegation=delegation,
        )
        alike = [each for each in self._grants if (each.kind, each.scope) == (kind, scope)]
        if len(alike) >= MAX_GRANTS:
            self._grants.remove(min(alike, key=lambda each: each.used_at))
        self._grants.append(grant)
        self.save_if_possible()
        return grant, token

    def opened_by(self, token: str) -> Grant | None:
        offered, now = hash_of(token), time.time()
        grant = next((each for each in self._grants if each.token_hash == offered), None)
        if grant is None or grant.has_lapsed or now > (grant.token_expires_at or now):
            return None
        if now > grant.used_at + USE_STEP_S:
            grant.used_at = now
            self.save_if_possible()
        return grant

    def revoke(self, grant_id: str) -> None:
        """Raises OSError if the grant would be back after a restart."""
        ids = [grant.id for grant in self._grants]
        if grant_id not in ids:
            raise NotFound.among("grant", grant_id, ids)
        del self._grants[ids.index(grant_id)]
        self._save()

    def save_if_possible(self) -> None:
        """People must be able to sign in on a full disk, if only until the next restart."""
        try:
            self._save()
        except OSError as error:
            log.warning("the grants could not be saved: %s", error)

    def _save(self) -> None:
        self._grants = self.current()
        stored = _Stored(grants=self._grants).model_dump_json()
        write_atomically(self._path, stored.encode(), mode=0o600)
