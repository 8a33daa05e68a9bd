"""The OAuth flow, request by request. No redirect is followed."""

import base64
import hashlib
import time

import httpx
import pytest

from backline_gateway.oauth import provider

CALLBACK = "https://chat.test/callback"
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:-1]
PUBLIC = "https://studio.test"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def register(http, **metadata):
    return http.post("/register", json={"redirect_uris": [CALLBACK], **metadata})


def registered(http, **metadata):
    """What the client sends with each token request."""
    found = register(http, **metadata).json()
    return {name: found[name] for name in ("client_id", "client_secret") if found.get(name)}


def authorize(http, client, **changes):
    asked = {"client_id": client["client_id"], "redirect_uri": CALLBACK, "response_type": "code"}
    asked |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256", "state": "a b&c"}
    return http.get("/authorize", params=asked | changes)


def query_of(url):
    return httpx.URL(url).params


def approve(http, response, scope="full", token="owner"):
    request = query_of(response.headers["location"])["request"]
    return http.post(f"/api/consents/{request}", json={"scope": scope}, headers=bearer(token))


def exchange(http, client, approval, **changes):
    code = query_of(approval.json()["redirect"])["code"]
    form = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
    return http.post("/token", data={**form, "redirect_uri": CALLBACK, **client, **changes})


def tokens_for(http, client, chosen="full", **changes):
    return exchange(http, client, approve(http, authorize(http, client, **changes), chosen)).json()


def refresh(http, client, tokens):
    form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
    return http.post("/token", data=form | client)


def list_tools(http, tokens, path="/mcp"):
    headers = bearer(tokens["access_token"]) | {"Accept": "application/json, text/event-stream"}
    return http.post(
        path, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=headers
    )


@pytest.fixture
def wait(monkeypatch):
    def skip(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return skip


def test_each_profile_s_challenge_leads_to_its_own_metadata(start_gateway):
    with start_gateway(public_url=PUBLIC) as http:
        for path in ("/mcp", "/mcp/all", "/mcp/studio", "/mcp/live", "/mcp/dev"):
            where = f"/.well-known/oauth-protected-resource{path}"
            challenge = http.post(path).headers["www-authenticate"]
            assert challenge == f'Bearer resource_metadata="{PUBLIC}{where}"'
            found = http.get(where, headers={"Origin": "https://chat.test"}).json()
            assert (found["resource"], found["authorization_servers"]) == (PUBLIC + path, [PUBLIC])
        issuer = http.get("/.well-known/oauth-authorization-server").json()
        assert issuer["issuer"] == PUBLIC and issuer["client_id_metadata_document_supported"]
        assert issuer["code_challenge_methods_supported"] == ["S256"]
        assert "none" in issuer["token_endpoint_auth_methods_supported"]
        assert http.get("/register", headers={"Host": "other.test"}).status_code == 421


def test_there_is_no_oauth_in_the_clear(start_gateway):
    with start_gateway(public_url="http://studio.test") as http:
        assert http.post("/mcp").headers["www-authenticate"] == "Bearer"
        assert "needs HTTPS" in register(http).json()["error"]


def test_a_token_opens_its_endpoint_at_the_level_that_the_owner_chose(gateway):
    client, base = registered(gateway), str(gateway.base_url)
    tokens = tokens_for(gateway, client, "read", resource=f"{base}/mcp/live", scope="anything")
    listed = list_tools(gateway, tokens, "/mcp/live").text
    assert tokens["scope"] == "read" and '"rack_status"' in listed and '"rack_job"' not in listed
    assert list_tools(gateway, tokens).status_code == 401
    full = tokens_for(gateway, client)
    assert '"rack_job"' in list_tools(gateway, full).text
    assert gateway.get("/api/grants", headers=bearer(full["access_token"])).status_code == 401
    for foreign in ("https://other.test/mcp", f"{base}0/mcp", f"{base}/files/x", "/mcp"):
        answer = query_of(authorize(gateway, client, resource=foreign).headers["location"])
        assert (answer["error"], answer["iss"]) == ("invalid_target", base)


def test_only_the_owner_approves_and_a_code_works_once_with_its_verifier(start_gateway):
    with start_gateway(read_token="reader") as http:
        client, other = registered(http), registered(http)
        asked = authorize(http, client)
        assert approve(http, asked, token="wrong").status_code == 401
        assert approve(http, asked, token="reader").status_code == 403
        approval = approve(http, asked)
        assert query_of(approval.json()["redirect"])["state"] == "a b&c"
        assert approve(http, asked).status_code == 404
        assert exchange(http, client, approval, client_secret="wrong").status_code == 401
        assert [exchange(http, client, approval).status_code for _ in range(2)] == [200, 400]
        for changes in ({"code_verifier": "w" * 50}, other, {"redirect_uri": CALLBACK + "2"}):
            approval = approve(http, authorize(http, client))
            assert exchange(http, client, approval, **changes).status_code == 400
        plain = authorize(http, client, code_challenge_method="plain")
        assert query_of(plain.headers["location"])["error"] == "invalid_request"


def test_refresh_rotates_and_a_copied_token_ends_the_grant(gateway, wait):
    client = registered(gateway, token_endpoint_auth_method="none")
    first = tokens_for(gateway, client)
    wait(provider.ACCESS_LIFETIME_S + 1)
    assert list_tools(gateway, first).status_code == 401
    second = refresh(gateway, client, first).json()
    assert refresh(gateway, client, first).json()["error"] == "invalid_grant"
    assert list_tools(gateway, second).status_code == 200
    wait(provider.RACE_S + 1)
    refresh(gateway, client, first)
    assert list_tools(gateway, second).status_code == 401
    assert refresh(gateway, client, second).status_code == 400


def test_grants_outlive_a_restart_hashed_and_end_when_revoked(start_gateway, tmp_path):
    with start_gateway() as http:
        client = registered(http, client_name="Chat\x1b[2K")
        tokens, handed_back = tokens_for(http, client), tokens_for(http, client)
        http.post("/revoke", data={"token": handed_back["refresh_token"], **client})
        assert list_tools(http, handed_back).status_code == 401
    stored = "".join(path.read_text() for path in (tmp_path / ".backline/access").iterdir())
    assert client["client_id"] in stored
    for secret in (tokens["access_token"], tokens["refresh_token"], client["client_secret"]):
        assert secret not in stored
    with start_gateway() as http:
        assert list_tools(http, tokens).status_code == 200
        tokens = refresh(http, client, tokens).json()
        (grant,) = http.get("/api/grants", headers=bearer("owner")).json()["grants"]
        assert grant["name"] == "Chat[2K (chat.test)"
        http.delete(f"/api/grants/{grant['id']}", headers=bearer("owner"))
        assert list_tools(http, tokens).status_code == 401
        assert refresh(http, client, tokens).status_code == 400


def test_a_code_goes_only_where_the_client_registered(gateway):
    for unsafe in ("http://chat.test/cb", "javascript:alert(1)", "https://chat.test/cb#x"):
        assert register(gateway, redirect_uris=[unsafe]).json()["error"] == "invalid_redirect_uri"
    client = registered(gateway, redirect_uris=["http://127.0.0.1/cb", "cursor://app/cb"])
    statuses = [
        authorize(gateway, client, redirect_uri=uri).status_code
        for uri in ("http://127.0.0.1:5555/cb", "cursor://app/cb", "http://127.0.0.1:5/x", CALLBACK)
    ]
    assert statuses == [302, 302, 400, 400]


def test_registration_is_limited(gateway):
    assert register(gateway, client_name="x" * 100_000).status_code == 413
    assert [register(gateway).status_code for _ in range(10)] == [201] * 9 + [429]


def test_a_client_may_be_the_address_of_its_document(gateway, site):
    client = {"client_id": site.publish("/chat.json", redirect_uris=[CALLBACK])}
    consent = gateway.get(authorize(gateway, client).headers["location"]).text
    assert "Hosted Chat" in consent and "published by client.test" in consent
    assert refresh(gateway, client, tokens_for(gateway, client)).status_code == 200
    assert site.requested.count("/chat.json") == 1
    copy = site.publish("/copy.json", client_id=client["client_id"], redirect_uris=[CALLBACK])
    assert "describes another client" in authorize(gateway, {"client_id": copy}).json()["error"]
