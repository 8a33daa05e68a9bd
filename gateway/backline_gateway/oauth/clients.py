"""The clients that the rack knows: those that registered, and those described by a document."""

import hmac
import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl, BaseModel, ValidationError

from backline_gateway.grants import Grants
from backline_gateway.oauth.documents import DocumentFetcher, UnusableClient
from backline_service.workspace import write_atomically

log = logging.getLogger(__name__)

# Clients without a grant. Past it, the oldest is forgotten and must register again.
MAX_UNAPPROVED = 200
MAX_REDIRECTS = 20
MAX_TEXT_LENGTH = 500
MAX_NAME_LENGTH = 80
DOCUMENT_FRESH_S = 600
_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
# A desktop app has a scheme of its own. These are the browser's.
_BROWSERS_SCHEMES = ("about", "blob", "data", "file", "ftp", "javascript", "vbscript", "ws", "wss")
_KEPT = {"client_id", "client_name", "redirect_uris", "grant_types", "token_endpoint_auth_method"}


class Client(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """Any will do, since it is the owner who chooses."""
        return (requested_scope or "").split()

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A program on the person's computer listens on whichever port is free (RFC 8252)."""
        if redirect_uri and is_on_this_computer(redirect_uri):
            wanted = _less_port(redirect_uri)
            if any(_less_port(known) == wanted for known in self.redirect_uris or ()):
                return redirect_uri
        return super().validate_redirect_uri(redirect_uri)

    @property
    def name(self) -> str:
        """Control characters could rewrite a terminal's line, or turn the page's text around."""
        printable = "".join(filter(str.isprintable, self.client_name or ""))
        return printable.strip()[:MAX_NAME_LENGTH] or "A client with no name"

    @property
    def has_document(self) -> bool:
        return _is_address(self.client_id)


class _Stored(BaseModel):
    version: Literal[1] = 1
    clients: list[Client]


def is_on_this_computer(uri: AnyUrl) -> bool:
    return uri.scheme == "http" and uri.host in _LOOPBACK_HOSTS


class Clients:
    def __init__(self, path: Path, token: str, grants: Grants, fetcher: DocumentFetcher) -> None:
        self._path = path
        self._key = hmac.digest(token.encode(), b"client secrets", "sha256")
        self._grants = grants
        self._fetcher = fetcher
        self._fetched_at: dict[str, float] = {}
        self._clients: dict[str, Client] = {}
        with suppress(FileNotFoundError, ValidationError):
            stored = _Stored.model_validate_json(path.read_bytes())
            self._clients = {client.client_id: client for client in stored.clients}

    def get(self, client_id: str) -> Client | None:
        """It fetches nothing, so a refresh does not depend on the client's web site."""
        client = self._clients.get(client_id)
        if client is None or client.token_endpoint_auth_method == "none":
            return client
        return client.model_copy(update={"client_secret": self.secret_of(client_id)})

    def secret_of(self, client_id: str) -> str:
        """Derived, so that it need not be stored."""
        return hmac.digest(self._key, client_id.encode(), "sha256").hex()

    def add(self, described: OAuthClientInformationFull) -> None:
        client = Client.model_validate(described.model_dump(mode="json", include=_KEPT))
        _check(client)
        client.client_name = client.name
        self._clients.pop(client.client_id, None)
        self._clients[client.client_id] = client
        approved = {each.delegation.client_id for each in self._grants.current() if each.delegation}
        for client_id in [each for each in self._clients if each not in approved][:-MAX_UNAPPROVED]:
            del self._clients[client_id]
            self._fetched_at.pop(client_id, None)
        try:
            stored = _Stored(clients=list(self._clients.values()))
            write_atomically(self._path, stored.model_dump_json(exclude_none=True).encode(), 0o600)
        except OSError as error:
            log.warning("the clients could not be saved: %s", error)

    async def learn(self, client_id: str) -> None:
        """Read the client's document, if its id is the address of one."""
        if not _is_address(client_id):
            return
        if time.time() < self._fetched_at.get(client_id, 0) + DOCUMENT_FRESH_S:
            return
        try:
            described = Client.model_validate_json(await self._fetcher.fetch(client_id))
        except ValidationError:
            raise UnusableClient("its document is not a client's metadata") from None
        if described.client_id != client_id:
            raise UnusableClient("its document describes another client")
        # A public document can share no secret, so PKCE alone binds the code to the client.
        described.token_endpoint_auth_method = "none"
        self.add(described)
        self._fetched_at[client_id] = time.time()


def _check(client: Client) -> None:
    uris = client.redirect_uris or []
    texts = [client.client_id, " ".join(client.grant_types), *map(str, uris)]
    if not 0 < len(uris) <= MAX_REDIRECTS or max(map(len, texts)) > MAX_TEXT_LENGTH:
        raise UnusableClient(
            f"it must have 1 to {MAX_REDIRECTS} redirect addresses, "
            f"of at most {MAX_TEXT_LENGTH} characters"
        )
    for uri in uris:
        in_the_clear = uri.scheme == "http" and not is_on_this_computer(uri)
        if in_the_clear or uri.scheme in _BROWSERS_SCHEMES or uri.fragment or uri.username:
            raise UnusableClient(
                "a redirect address must be HTTPS, loopback or an app's own scheme, "
                "with no login or fragment"
            )


def _is_address(client_id: str) -> bool:
    return "://" in client_id


def _less_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.username, uri.host, uri.path, uri.query, uri.fragment
