"""Who is calling."""

import ipaddress
import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import Forbidden
from werkzeug.middleware.proxy_fix import ProxyFix

from core.calls import Caller
from core.errors import InvalidError, UnavailableError
from core.keys import SHORTEST_KEY, Role, find_key, fingerprint
from core.settings import Settings
from decisions.stores import Stores

ANYONE = Caller(Role.PUBLIC)
OPERATOR = Caller(Role.ADMIN)

_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE | re.ASCII)


def check_address(settings: Settings, host: str) -> None:
    """Refuses to serve other machines unless someone checks who is calling."""
    if _is_loopback(host):
        return
    if any(key.is_short for key in settings.keys):
        raise InvalidError(
            f"An API key has under {SHORTEST_KEY} characters, so other machines could guess it. "
            "Make one with `openssl rand -hex 24`."
        )
    if not (settings.keys or settings.gateway_authenticates):
        raise InvalidError(
            f"Serving on {host} with no keys would let anyone read the policy and change the models. "
            "Set SPOTCHECK_API_KEYS=decide:KEY,admin:KEY. Or, if only a gateway that authenticates "
            "can reach this address, set SPOTCHECK_GATEWAY_AUTHENTICATES=on."
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def identify(stores: Stores, environ: WSGIEnvironment) -> Caller:
    settings = stores.settings
    if settings.keys:
        scheme, _, presented = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        key = find_key(settings.keys, presented.strip()) if scheme.lower() == "bearer" else None
        if not key:
            return ANYONE
        try:
            return Caller(key.role, fingerprint(key, stores.secret))
        except UnavailableError:  # The server began without its database, which holds the secret.
            return Caller(key.role)
    if settings.gateway_authenticates:
        _refuse_other_sites(environ)
    else:
        _refuse_foreign_headers(environ)
    return OPERATOR


def _refuse_foreign_headers(environ: WSGIEnvironment) -> None:
    """A web page can make a browser call loopback, directly or through a name that it points there."""
    host, origin = environ.get("HTTP_HOST", "localhost"), environ.get("HTTP_ORIGIN")
    if not _LOOPBACK_HOST.fullmatch(host):
        raise Forbidden("With no keys, the Host must be localhost. Use that, or set SPOTCHECK_API_KEYS.")
    if origin is not None and origin.partition("://")[2].lower() != host.lower():
        raise Forbidden("With no keys, pages of another Origin may not call. Set SPOTCHECK_API_KEYS.")


def _refuse_other_sites(environ: WSGIEnvironment) -> None:
    """A gateway may authenticate by cookie, which a browser also sends for another site's form."""
    reads = environ["REQUEST_METHOD"] in ("GET", "HEAD", "OPTIONS")
    if not reads and environ.get("HTTP_SEC_FETCH_SITE") in ("cross-site", "same-site"):
        raise Forbidden("Pages of another site may not call. Use this service's own pages, or a program.")


def behind_gateway(app: WSGIApplication, settings: Settings) -> WSGIApplication:
    """Applies the path prefix, and the X-Forwarded headers of as many proxies as are trusted."""
    if settings.path_prefix:
        app = _under_prefix(app, settings.path_prefix)
    if settings.trusted_proxies:
        app = ProxyFix(app, x_for=settings.trusted_proxies, x_proto=1, x_prefix=1)
    return app


def _under_prefix(app: WSGIApplication, prefix: str) -> WSGIApplication:
    """Serves the same paths whether or not the gateway has removed the prefix."""

    def prefixed(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if f"{path}/".startswith(f"{prefix}/"):
            environ["PATH_INFO"] = path.removeprefix(prefix)
        environ["SCRIPT_NAME"] = prefix
        return app(environ, start_response)

    return prefixed
