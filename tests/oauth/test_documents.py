"""Fetching a client's metadata. Every name resolves to the test's own site."""

from ipaddress import ip_address

import pytest

from backline_gateway.oauth.documents import UnusableClient, is_public

pytestmark = pytest.mark.anyio


def test_only_public_addresses_count_as_such():
    private = "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.9 169.254.0.7 100.64.0.1 224.0.0.251"
    private += " ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::1"
    assert [text for text in private.split() if is_public(ip_address(text))] == []
    assert is_public(ip_address("93.184.216.34")) and is_public(ip_address("2606:2800:220:1::1"))


async def test_a_name_that_leads_to_a_private_address_is_never_dialled(site):
    client_id, before = site.publish("/private"), site.connections
    with pytest.raises(UnusableClient, match="not a public one"):
        await site.fetcher(may_reach=is_public).fetch(client_id)

    async def partly_private(host):
        return [ip_address("127.0.0.1"), ip_address("127.0.0.2")]

    with pytest.raises(UnusableClient, match="not a public one"):
        await site.fetcher(resolve=partly_private).fetch(client_id)
    assert site.connections == before
    assert b"Hosted Chat" in await site.fetcher().fetch(client_id)
    assert site.connections == before + 1


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("http://client.test:PORT/good", "must be HTTPS"),
        ("https://me:secret@client.test:PORT/good", "no login"),
        ("https://client.test:PORT", "with a path"),
        ("https://other.test:PORT/good", "could not be fetched"),
        ("https://client.test:PORT/moved", "answered 302"),
        ("https://client.test:PORT/huge", "over 16 KiB"),
    ],
)
async def test_what_is_refused(site, address, words):
    site.pages["/moved"] = 302, {"Location": site.publish("/good")}, b""
    site.pages["/huge"] = 200, {}, b" " * 20_000
    with pytest.raises(UnusableClient, match=words):
        await site.fetcher().fetch(address.replace("PORT", str(site.server_port)))
    assert "/good" not in site.requested


async def test_a_site_that_stalls_is_given_up(site):
    with pytest.raises(UnusableClient, match="took over"):
        await site.fetcher(limit_s=0.3).fetch(f"{site.base}/stalls")
