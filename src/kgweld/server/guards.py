"""Who may ask: this computer or a holder of the token, and no web page but ours or an allowed one."""

import base64
import hmac
import ipaddress
import logging
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kgweld.errors import UsageError

TOKEN = "token"
MOST_BYTES = 4_000_000
PREVIEW, MANIFEST = "/reconcile/preview", "/reconcile"
# It holds no data, and a preview in another page's frame has no cookie to fetch it with.
STYLE = "/style.css"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors "
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_HOST = r"([a-z0-9._-]+|\[[0-9a-f:.]+\])(?::[0-9]+)?"
_TOKEN = r"[A-Za-z0-9._~+/=-]+"
_KEYED = re.compile(rf"({MANIFEST}/[0-9a-f]{{64}})/.+")


@dataclass(frozen=True)
class Access:
    """Without a token, only requests that name this computer are answered."""

    token: str | None
    origins: tuple[str, ...]

    @classmethod
    def at(cls, address: str, token: str | None, origins: Sequence[str] | str) -> Self:
        if token is not None and not re.fullmatch(_TOKEN, token):
            raise UsageError("A token is made of letters, digits and the signs . _ ~ + / = -")
        if token is None and not _is_loopback(address):
            token = secrets.token_urlsafe(24)
        return cls(token, tuple(map(_origin, [origins] if isinstance(origins, str) else origins)))

    @property
    def aids(self) -> str:
        """Where suggestions, previews and proposed properties are.

        OpenRefine asks for them with no token, and adds a `?` of its own. So their path holds a key,
        which opens nothing else.
        """
        if self.token is None:
            return MANIFEST
        return f"{MANIFEST}/{hmac.new(self.token.encode(), MANIFEST.encode(), 'sha256').hexdigest()}"


class Guard:
    """Refuses what may not be asked, and tells browsers to keep the answers to themselves."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        keyed = _KEYED.fullmatch(scope["path"])
        if has_key := bool(keyed and secrets.compare_digest(keyed[1], self.access.aids)):
            scope = {**scope, "path": MANIFEST + scope["path"].removeprefix(self.access.aids)}
        request = Request(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                framers = " ".join(self.access.origins) if scope["path"] == PREVIEW else ""
                for name, value in (
                    _HEADERS | {"Content-Security-Policy": POLICY + (framers or "'none'")}
                ).items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._foreign_host(request) or self._foreign_page(request)
        if not (answer or has_key):
            answer = self._without_token(request)
        await (answer or self.app)(scope, _limited(receive), send_with_headers)

    def _foreign_host(self, request: Request) -> Response | None:
        """A page can point its own name at this address. It cannot hide that name, nor learn a token."""
        host = re.fullmatch(_HOST, request.headers.get("host", "").lower())
        if host and (self.access.token or _is_loopback(host[1].strip("[]"))):
            return None
        return PlainTextResponse("Use localhost or 127.0.0.1. Other names need --token.\n", 403)

    def _foreign_page(self, request: Request) -> Response | None:
        headers = request.headers
        if (origin := headers.get("origin")) is not None:
            if origin in self.access.origins or origin.partition("://")[2] == headers["host"].lower():
                return None
            _warn_of(origin[:200])
        elif headers.get("sec-fetch-site", "none") in ("none", "same-origin") or self._is_visit(request):
            return None
        return PlainTextResponse("Other web pages may use this server only with --allow-origin.\n", 403)

    def _is_visit(self, request: Request) -> bool:
        """A link may be followed, as the page that it is on sees nothing. So may a preview be framed."""
        place = request.headers.get("sec-fetch-dest")
        framed = place == "iframe" and request.scope["path"] == PREVIEW and bool(self.access.origins)
        return request.method == "GET" and (place == "document" or framed)

    def _without_token(self, request: Request) -> Response | None:
        if (token := self.access.token) is None or request.scope["path"] == STYLE:
            return None
        # Browsers share cookies between ports.
        cookie = f"kgweld-{request.scope['server'][1]}"
        in_address = request.query_params.get(TOKEN)
        given = in_address or _authorization(request) or request.cookies.get(cookie)
        if given and secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            if not (in_address and request.scope["path"] == "/"):
                return None
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(cookie, token, httponly=True, secure=request.url.scheme == "https")
            return welcome
        if (
            not given
            and request.scope["path"] == MANIFEST
            and request.method == "GET"
            and not request.url.query
        ):
            request.state.anonymous = True  # The manifest is where a client learns that a token is needed.
            return None
        return PlainTextResponse(
            "This server needs its token. Open the address that `kgweld serve` printed, "
            "or send `Authorization: Bearer TOKEN`.\n",
            401,
            {"WWW-Authenticate": "Bearer"},
        )


def _authorization(request: Request) -> str | None:
    """A bearer token, or the password that SPARQL clients can send."""
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(given).decode().partition(":")[2]
    return given.strip() or None


def _limited(receive: Receive) -> Receive:
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MOST_BYTES:
            raise HTTPException(413, f"A request may have {MOST_BYTES:,} bytes. Send it in parts.")
        return message

    return counting


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _origin(given: str) -> str:
    """As a browser spells it."""
    origin = given.strip().lower().removesuffix("/")
    if not re.fullmatch(f"https?://{_HOST}", origin):
        raise UsageError(f'"{given}" is not an origin. Give one such as http://127.0.0.1:3333, with no path.')
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")


@lru_cache(maxsize=100)
def _warn_of(origin: str) -> None:
    """Once for each, since the browser hides the reason from its user."""
    logging.getLogger("kgweld").warning(
        "refused a request from the web page at %s. If you trust it, name it with --allow-origin.", origin
    )
