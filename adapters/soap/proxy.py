"""Finds the HTTP proxy that the environment names for an address."""

from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

from urllib3.exceptions import LocationParseError
from urllib3.util import Url, make_headers, parse_url

from gisrelay.domain.errors import SettingsError


@dataclass(frozen=True, slots=True)
class Proxy:
    """An HTTP proxy. Its login is only in `headers`, so the proxy itself is safe to show."""

    host: str
    port: int
    headers: dict[str, str] = field(repr=False)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def proxy_for(url: Url) -> Proxy | None:
    """Return the proxy for `url`, or None to connect directly. Raises `SettingsError`."""
    given = getproxies().get(str(url.scheme))
    if not given or _is_loopback(url.host or "") or proxy_bypass(url.netloc or ""):
        return None

    # The value is never repeated, since it may hold a password.
    unusable = SettingsError(
        f"{url.scheme}_proxy: must be like http://HOST:PORT or http://LOGIN:PASSWORD@HOST:PORT, "
        "with any / ? # in the password percent-encoded; SOCKS and https:// proxies cannot be used"
    )
    try:
        parts = parse_url(given if "://" in given else f"http://{given}")
    except LocationParseError:
        raise unusable from None
    if parts.scheme != "http" or not parts.host or parts.request_uri != "/" or parts.fragment:
        raise unusable

    # Latin-1 on both sides passes the login's bytes through unchanged.
    login = unquote(parts.auth, encoding="latin-1") if parts.auth else None
    return Proxy(parts.host, parts.port or 80, make_headers(proxy_basic_auth=login))


def _is_loopback(host: str) -> bool:
    """Whether the host is this machine, where a tunnel takes requests that are not encrypted."""
    try:
        address = ip_address(host.strip("[]"))
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
