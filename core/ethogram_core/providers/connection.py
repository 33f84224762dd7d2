"""The one HTTP client under both vendors' SDKs, with its proxy and certificates.

The SDKs speak httpx, whose own connections take twice aiohttp's CPU time with 64 calls in flight, and more beyond that.
Their adapters for aiohttp have no SOCKS, and report a connection that was lost, and may be billed, as never made.
"""

import ssl
import urllib.request
from asyncio import IncompleteReadError
from contextlib import suppress
from urllib.parse import urlsplit

import aiohttp
import aiohttp_socks
import httpx2

from ethogram_core.config import ModelConfig
from ethogram_core.errors import EthogramError

_CONNECT_SECONDS = 15
_NEVER_CONNECTED = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.InvalidURL,
    aiohttp_socks.ProxyConnectionError,
    aiohttp_socks.ProxyTimeoutError,
)


def http_client(config: ModelConfig) -> httpx2.AsyncClient:
    """It follows no redirect, which could carry the key to another host."""
    return httpx2.AsyncClient(transport=_Transport(config), trust_env=False, follow_redirects=False)


class _Transport(httpx2.AsyncBaseTransport):
    def __init__(self, config: ModelConfig) -> None:
        self._proxy, self._certificates = _proxy_for(config), _certificates()
        self._timeout = aiohttp.ClientTimeout(sock_read=config.timeout_seconds, sock_connect=_CONNECT_SECONDS)
        self._session: aiohttp.ClientSession | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        self._session = self._session or self._open()
        try:
            async with self._session.request(
                request.method,
                str(request.url),
                headers=request.headers.multi_items(),
                data=request.content or None,
                allow_redirects=False,
            ) as answer:
                body = httpx2.ByteStream(await answer.read())
                return httpx2.Response(answer.status, headers=answer.raw_headers, stream=body)
        except aiohttp.ClientHttpProxyError as error:
            raise httpx2.ProxyError(f"{error.status} {error.message}") from None
        except (aiohttp_socks.ProxyError, IncompleteReadError) as error:
            raise httpx2.ProxyError(str(error)) from None
        except _NEVER_CONNECTED as error:
            raise httpx2.ConnectError(str(error)) from error
        except (aiohttp.ClientError, OSError) as error:
            raise httpx2.ReadError(str(error)) from error

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()

    def _open(self) -> aiohttp.ClientSession:
        proxy: str | None = self._proxy
        connector: aiohttp.TCPConnector
        if proxy and proxy.startswith("socks"):
            address, proxy = "socks5://" + proxy.partition("://")[2], None
            connector = aiohttp_socks.ProxyConnector.from_url(address, limit=0, ssl=self._certificates)
        else:
            connector = aiohttp.TCPConnector(limit=0, ssl=self._certificates)
        return aiohttp.ClientSession(connector=connector, proxy=proxy, timeout=self._timeout, auto_decompress=False)


def _proxy_for(config: ModelConfig) -> str | None:
    """The proxy that the environment or the system names for this endpoint. A bare `host:port` is an HTTP proxy."""
    address = urlsplit(config.endpoint)
    if config.is_local or urllib.request.proxy_bypass(address.netloc):
        return None
    proxies = urllib.request.getproxies()
    proxy = (proxies.get(address.scheme) or proxies.get("all") or "").strip()
    if not proxy:
        return None
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    with suppress(ValueError, httpx2.InvalidURL):  # their messages quote the address, and with it the password
        if httpx2.Proxy(proxy).url.host and (port := urlsplit(proxy).port) != 0:
            return f"{proxy.rstrip('/')}:1080" if port is None and proxy.startswith("socks") else proxy
    raise EthogramError(
        f"The proxy in {address.scheme.upper()}_PROXY or ALL_PROXY cannot be used. Write it as "
        "http://user:password@host:port, or with https or socks5, and percent-encode the password."
    )


def _certificates() -> ssl.SSLContext:
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise EthogramError(
            f"The trusted certificates cannot be loaded: {error}. Correct SSL_CERT_FILE or SSL_CERT_DIR."
        ) from error
