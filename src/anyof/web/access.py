"""Who may reach the app, and as whom."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from anyof.errors import InputError, quoted

_POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob:"
_HEADERS = {
    "content-security-policy": f"{_POLICY}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-cache",
}


@dataclass(frozen=True)
class Access:
    """Without an owner's token the app is for this machine alone, and everyone is the owner."""

    owner_token: str | None = None
    url: str | None = None  # the address that annotators use, if it is not this machine's own

    @classmethod
    def of(cls, host: str, url: str | None) -> Access:
        if url and not (urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname):
            raise InputError(f"The address is {quoted(url)}; expected one such as https://tags.example.org.")
        return cls() if _is_loopback(host) and not url else cls(secrets.token_urlsafe(24), url and url.rstrip("/"))

    def is_owner(self, token: str) -> bool:
        return self.owner_token is None or secrets.compare_digest(token.encode(), self.owner_token.encode())

    def knows(self, host: str) -> bool:
        """Another name that leads here may be a foreign site's, whose pages could then read the answers."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        if self.owner_token is None:
            return _is_loopback(name)
        return name in ("localhost", socket.gethostname().lower(), urlsplit(self.url or "").hostname) or bool(
            _address(name)
        )


class Guard:
    """Refuses foreign hosts and cross-site posts, and keeps pages from loading or running anything but their own."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else self._app)(scope, receive, guarded)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        if not self._access.knows(host := headers.get("host", "")):
            return 400, f"The host {quoted(host)} is not this server's. To serve under that name, pass --url."
        if scope["method"] in ("GET", "HEAD"):
            return None
        own = (f"http://{host}", f"https://{host}", self._access.url)
        if headers.get("origin", own[0]) not in own or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return 403, "Posts from other sites are refused."
        if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return 415, "Expected a body of the type application/json."
        return None


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    return name == "localhost" or bool((address := _address(name)) and address.is_loopback)
