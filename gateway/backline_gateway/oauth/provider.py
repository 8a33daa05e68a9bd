"""What the SDK's OAuth routes ask of an issuer: requests, codes and tokens."""

import time
from dataclasses import dataclass
from typing import Generic, TypeVar

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
    construct_redirect_uri,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl, ValidationError

from backline_gateway.access import Access
from backline_gateway.grants import Delegation, Grant, Grants, Kind, Scope, hash_of, new_secret
from backline_gateway.oauth.clients import MAX_TEXT_LENGTH, Client, Clients
from backline_gateway.oauth.documents import UnusableClient
from backline_service.errors import NotFound
from backline_service.profiles import Profile

CONSENT_PATH = "/consent"
REQUEST_LIFETIME_S = 600
CODE_LIFETIME_S = 120
ACCESS_LIFETIME_S = 3600
MAX_WAITING = 500
MAX_STATE_LENGTH = 8192
SPENT_TOKENS_KEPT = 20
# A client may race itself. A spent refresh token that comes back later than this was copied.
RACE_S = 60

T = TypeVar("T")


@dataclass(frozen=True)
class ConsentRequest:
    client: Client
    params: AuthorizationParams
    profile: Profile
    issuer: str


class Code(AuthorizationCode):
    request: ConsentRequest
    chosen: Scope


class Waiting(Generic[T]):
    """Things kept for a short while, each under a secret."""

    def __init__(self, lifetime_s: float) -> None:
        self._lifetime_s = lifetime_s
        self._entries: dict[str, tuple[float, T]] = {}

    def put(self, secret: str, value: T) -> None:
        self._entries[secret] = time.time() + self._lifetime_s, value
        for oldest in list(self._entries)[:-MAX_WAITING]:
            del self._entries[oldest]

    def get(self, secret: str) -> T | None:
        expires_at, value = self._entries.get(secret, (0, None))
        return value if time.time() < expires_at else None

    def remove(self, secret: str) -> None:
        self._entries.pop(secret, None)


class Consents:
    """Requests that wait for the owner, and the codes given for those that were approved."""

    def __init__(self) -> None:
        self.requests = Waiting[ConsentRequest](REQUEST_LIFETIME_S)
        self.codes = Waiting[Code](CODE_LIFETIME_S)

    def request(self, request_id: str) -> ConsentRequest:
        if found := self.requests.get(request_id):
            return found
        raise NotFound("This request was answered or has expired. Connect again from the client.")

    def answer(self, request_id: str, scope: Scope | None) -> str:
        """Where the browser goes next. No scope is a refusal."""
        request = self.request(request_id)
        self.requests.remove(request_id)
        params, answer = request.params, {"error": "access_denied"}
        if scope:
            code = Code(
                code=new_secret(),
                scopes=params.scopes or [],
                expires_at=time.time() + CODE_LIFETIME_S,
                client_id=request.client.client_id,
                code_challenge=params.code_challenge,
                redirect_uri=params.redirect_uri,
                redirect_uri_provided_explicitly=params.redirect_uri_provided_explicitly,
                request=request,
                chosen=scope,
            )
            self.codes.put(code.code, code)
            answer = {"code": code.code}
        return construct_redirect_uri(
            str(params.redirect_uri), **answer, state=params.state, iss=request.issuer
        )


@dataclass(frozen=True)
class Provider(OAuthAuthorizationServerProvider[Code, RefreshToken, AccessToken]):
    issuer: str
    access: Access
    grants: Grants
    clients: Clients
    consents: Consents

    async def get_client(self, client_id: str) -> Client | None:
        return self.clients.get(client_id)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        try:
            self.clients.add(client_info)
        except UnusableClient as error:
            raise RegistrationError("invalid_redirect_uri", f"Refused: {error}.") from None
        if client_info.client_secret:
            client_info.client_secret = self.clients.secret_of(client_info.client_id)

    async def authorize(
        self, client: OAuthClientInformationFull, params: AuthorizationParams
    ) -> str:
        assert isinstance(client, Client)
        texts = " ".join(params.scopes or ()), params.code_challenge
        if max(map(len, texts)) > MAX_TEXT_LENGTH or len(params.state or "") > MAX_STATE_LENGTH:
            raise AuthorizeError("invalid_request", "The scope, challenge or state is too long.")
        profile = self._profile_of(params.resource)
        if profile is None:
            raise AuthorizeError("invalid_target", f"The resource must be {self.issuer}/mcp.")
        request_id = new_secret()
        self.consents.requests.put(request_id, ConsentRequest(client, params, profile, self.issuer))
        return f"{self.issuer}{CONSENT_PATH}?request={request_id}"

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> Code | None:
        """A code is good for one try."""
        code = self.consents.codes.get(authorization_code)
        self.consents.codes.remove(authorization_code)
        return code

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: Code
    ) -> OAuthToken:
        request = authorization_code.request
        delegation = Delegation(client.client_id, request.profile, authorization_code.scopes)
        name = f"{request.client.name} ({destination(request.params.redirect_uri)})"
        grant, _ = self.grants.give(Kind.CLIENT, authorization_code.chosen, name, delegation)
        return self._renewed(grant, delegation)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> RefreshToken | None:
        offered = hash_of(refresh_token)
        for grant, delegation in self._delegations():
            if delegation.refresh_hash == offered:
                scopes = [grant.scope, *delegation.asked_scopes]
                return RefreshToken(token=offered, client_id=delegation.client_id, scopes=scopes)
            spent_at = dict(delegation.spent).get(offered)
            if spent_at and time.time() > spent_at + RACE_S:
                self.grants.revoke(grant.id)
        return None

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        for grant, delegation in self._delegations():
            if delegation.refresh_hash == refresh_token.token:
                delegation.spent.append((delegation.refresh_hash, time.time()))
                del delegation.spent[:-SPENT_TOKENS_KEPT]
                return self._renewed(grant, delegation)
        raise TokenError("invalid_grant", "The grant was revoked.")

    async def load_access_token(self, token: str) -> AccessToken | None:
        """Only to revoke it. The access guard checks the tokens of requests."""
        grant = self.grants.opened_by(token)
        if grant is None or grant.delegation is None:
            return None
        return AccessToken(token=grant.token_hash, client_id=grant.delegation.client_id, scopes=[])

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        for grant, delegation in self._delegations():
            if token.token in (grant.token_hash, delegation.refresh_hash):
                self.grants.revoke(grant.id)

    def _delegations(self) -> list[tuple[Grant, Delegation]]:
        return [(grant, grant.delegation) for grant in self.grants.current() if grant.delegation]

    def _renewed(self, grant: Grant, delegation: Delegation) -> OAuthToken:
        access_token, refresh_token = new_secret(), new_secret()
        grant.token_hash, delegation.refresh_hash = hash_of(access_token), hash_of(refresh_token)
        grant.used_at = time.time()
        grant.token_expires_at = grant.used_at + ACCESS_LIFETIME_S
        self.grants.save_if_possible()
        return OAuthToken(
            access_token=access_token,
            refresh_token=refresh_token,
            expires_in=ACCESS_LIFETIME_S,
            scope=grant.scope,
        )

    def _profile_of(self, resource: str | None) -> Profile | None:
        """Clients from before resource indicators name none, and some name only the origin."""
        try:
            named = str(AnyUrl(resource or self.issuer)).partition("?")[0].rstrip("/")
        except ValidationError:
            return None
        base = str(AnyUrl(self.issuer)).rstrip("/")
        return self.access.profile_at(named.removeprefix(base) or "/mcp")


def destination(redirect_uri: AnyUrl) -> str:
    """The part of a redirect address that says who gets the code."""
    is_web = redirect_uri.scheme in ("http", "https")
    return str(redirect_uri.host) if is_web else f"{redirect_uri.scheme}://"
