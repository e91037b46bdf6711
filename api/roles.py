"""Whether a caller's role is enough."""

from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from core.calls import Caller
from core.keys import Role


def require(caller: Caller, role: Role) -> None:
    if caller.role >= role:
        return
    if caller.role == Role.PUBLIC:
        raise Unauthorized(
            "The key is missing or unknown. Send the header `Authorization: Bearer KEY`.",
            www_authenticate=WWWAuthenticate("bearer"),
        )
    raise Forbidden(f"This key's role is {caller.role.name.lower()}. Use a key for {role.name.lower()}.")
