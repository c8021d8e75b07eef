"""Addresses of cameras, as they may be shown and stored."""

import re


def without_secrets(source: str) -> str:
    """Cameras take passwords before the host, in the query, and even in the path."""
    scheme, is_url, rest = source.partition("://")
    if not is_url:
        return source
    # A password may hold any sign, so what comes before the host goes first, up to the last @.
    has_login = re.match(r"[^/?]*(@|:(?!\d+([/?]|$)))", rest)
    rest = rest.rpartition("@")[2] if has_login else rest
    rest = re.sub(r"(?is)(pass\w*|pwd|token|key)=.*", r"\1=…", rest.partition("?")[0])
    return f"{scheme}://{rest.rpartition('@')[2]}"
