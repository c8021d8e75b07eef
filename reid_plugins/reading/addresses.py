"""Addresses of cameras, as they may be shown and stored."""

import re


def without_secrets(source: str) -> str:
    """Cameras take passwords before the host, in the query, and even in the path."""
    scheme, is_url, rest = source.partition("://")
    if not is_url:
        return source
    rest = re.sub(r"(?is)(pass\w*|pwd|token|key)=.*", r"\1=…", rest)
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"
