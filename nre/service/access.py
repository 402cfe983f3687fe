"""Who may talk to a server."""

from dataclasses import dataclass, field
from functools import lru_cache
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from nre.errors import NreError

LOOPBACK = "127.0.0.1"


class Refusal(NreError):
    """A request that is answered with this HTTP status and message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    """No name is looked up: an attacker's name can point at loopback too."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@lru_cache(maxsize=16)
def _host_name(authority: str) -> str:
    """`name` of `name:port` or `[name]:port`, and nothing for anything else."""
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.netloc == authority and "@" not in authority else ""


@dataclass(frozen=True)
class Access:
    """`host` is the address to listen on. `allowed_hosts` are further names that clients may call it by."""

    host: str = LOOPBACK
    token: str | None = field(default=None, repr=False)
    allowed_hosts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise NreError(
                f"Other machines could reach {self.host!r}, so it needs a token. "
                "Set NRE_TOKEN or give --token-file, or leave out --host."
            )
        if self.token and not (self.token.isascii() and self.token.isprintable()):
            raise NreError("The token must be one line of ASCII, to fit in an HTTP header.")

    def check_caller(self, host: str, origin: str | None) -> None:
        """Keeps out web pages in the user's browser, which can send requests to loopback."""
        name = _host_name(host)
        # On a network, clients use names that we cannot know, and a page does not have the token.
        any_name = not is_loopback(self.host) and not self.allowed_hosts
        allowed = [_host_name(own) or own for own in self.allowed_hosts]
        if not (any_name or is_loopback(name) or name in allowed):
            raise Refusal(403, "The Host header does not name this server. --allow-host adds a name.")
        if origin is not None and origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}"):
            raise Refusal(403, "Requests from another site's pages are refused.")

    def check_token(self, authorization: str) -> None:
        scheme, _, given = authorization.partition(" ")
        if self.token and not (
            scheme.lower() == "bearer" and compare_digest(given.strip().encode(), self.token.encode())
        ):
            raise Refusal(401, "Send the token in the header `Authorization: Bearer TOKEN`.")
