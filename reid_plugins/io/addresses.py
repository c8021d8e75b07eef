"""Removes passwords from the addresses of cameras and databases, so that they can be shown."""

import re
from urllib.parse import parse_qsl

_STREAM = re.compile(
    r"(?i)[?&_;]((?:ch|chn|chid|channel|cam|camera|stream|subtype|profile)=\d{1,4})(?![a-z\d])"
)
_CREDENTIAL = re.compile(r"(?i)user|pass|pwd|token|key|auth|sig|secret|session|expires")


def without_secrets(source: str) -> str:
    """An address without its passwords, be they before the host, in the query or in the path.

    Of the query, only the numbers stay that choose one of a recorder's streams.
    """
    scheme, is_url, rest = source.partition("://")
    if not is_url:
        return source
    rest = _without_login(rest)
    shown = re.sub(r"(?is)(pass\w*|pwd|token|key)=.*", r"\1=…", rest.partition("?")[0])
    stream = "&".join(_STREAM.findall(rest, len(shown.removesuffix("…"))))
    return f"{scheme}://{shown.rpartition('@')[2]}{stream and '?'}{stream}"


def stream_of(address: str) -> str:
    """A key that tells two streams apart and outlasts a change of password. Never show it."""
    query = _without_login(address.partition("://")[2]).partition("?")[2]
    lasting = (each for each in parse_qsl(query, True) if not _CREDENTIAL.search(each[0]))
    return f"{without_secrets(address)} {sorted(lasting)}"


def _without_login(rest: str) -> str:
    # A password may hold any sign, so what comes before the host goes first, up to the last @.
    has_login = re.match(r"[^/?]*(@|:(?!\d+([/?]|$)))", rest)
    return rest.rpartition("@")[2] if has_login else rest
