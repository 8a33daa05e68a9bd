"""Fetches the metadata document of a client whose id is an address.

Anyone can name an address, so this must never become a way into the studio's network.
"""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

import httpx

MAX_DOCUMENT_BYTES = 16 * 1024
# Hosted clients give an endpoint 10 s.
FETCH_S = 5.0
# The rest of IPv6 includes prefixes that translators carry to any IPv4 address.
_GLOBAL_UNICAST = IPv6Network("2000::/3")

Address = IPv4Address | IPv6Address


class UnusableClient(Exception):
    """Says why, in words for the person who is signing in."""


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address) and (address not in _GLOBAL_UNICAST or address.sixtofour):
        return False
    return address.is_global and not address.is_multicast


async def _resolve(host: str) -> list[Address]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [ip_address(entry[4][0]) for entry in found]


@dataclass(frozen=True)
class DocumentFetcher:
    resolve: Callable[[str], Awaitable[list[Address]]] = _resolve
    may_reach: Callable[[Address], bool] = is_public
    trust: ssl.SSLContext | bool = True
    limit_s: float = FETCH_S

    async def fetch(self, client_id: str) -> bytes:
        try:
            url = httpx.URL(client_id)
            if url.scheme != "https" or url.userinfo or url.fragment or url.path == "/":
                raise UnusableClient("its address must be HTTPS, with a path and no login")
            async with asyncio.timeout(self.limit_s):
                addresses = await self.resolve(url.raw_host.decode())
                if not addresses or not all(map(self.may_reach, addresses)):
                    raise UnusableClient("its address is not a public one")
                # Many homes have no route to IPv6.
                return await self._get(url, min(addresses, key=lambda each: each.version))
        except TimeoutError:
            raise UnusableClient(f"its document took over {self.limit_s:g} s to fetch") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, OverflowError):
            raise UnusableClient("its document could not be fetched") from None

    async def _get(self, url: httpx.URL, address: Address) -> bytes:
        """From the address that was checked, since the name may lead elsewhere by now."""
        headers = {
            "Host": url.netloc.decode(),
            "Accept": "application/json",
            "Accept-Encoding": "identity",
        }
        async with (
            httpx.AsyncClient(verify=self.trust, trust_env=False, timeout=None) as http,
            http.stream(
                "GET",
                url.copy_with(host=str(address)),
                headers=headers,
                extensions={"sni_hostname": url.raw_host.decode()},
            ) as response,
        ):
            # No redirect is followed.
            if response.status_code != httpx.codes.OK:
                raise UnusableClient(f"its address answered {response.status_code}")
            body = b""
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > MAX_DOCUMENT_BYTES:
                    raise UnusableClient(f"its document is over {MAX_DOCUMENT_BYTES // 1024} KiB")
            return body
