"""Other makers' model files. Nothing is downloaded unless `pull` is called."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from .errors import ReidError, explain
from .io.outputs import replacing

_LARGEST = 2_000_000_000


@dataclass(frozen=True)
class ModelSpec:
    name: str
    url: str
    sha256: str
    description: str = ""

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def cached(self) -> Path:
        cache = os.environ.get("REID_CACHE") or platformdirs.user_cache_dir("reid-plugins")
        return Path(cache, self.file_name)

    def path(self) -> Path | None:
        """The user's own file in REID_MODELS, else the pulled one, else None."""
        own = [Path(folder, self.file_name)] if (folder := os.environ.get("REID_MODELS")) else []
        return next((path for path in (*own, self.cached) if path.is_file()), None)

    def pull(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Path:
        """Into the cache, whole and as pinned or not at all."""
        import http.client
        import urllib.request

        if (
            self.cached.is_file()
            and hashlib.sha256(self.cached.read_bytes()).hexdigest() == self.sha256
        ):
            return self.cached
        digest = hashlib.sha256()
        with replacing(self.cached) as partial, partial.open("wb") as file:
            try:
                with urllib.request.urlopen(self.url, timeout=30) as response:
                    while (chunk := response.read(1 << 16)) and file.tell() < _LARGEST:
                        digest.update(chunk)
                        file.write(chunk)
                        progress(file.tell(), int(response.headers.get("Content-Length") or 0))
            except (OSError, http.client.HTTPException) as error:
                reason = getattr(error, "reason", explain(error))
                raise ReidError(
                    f"{self.name}: cannot get {self.url} ({reason}); "
                    "or copy that file into a folder named by REID_MODELS"
                ) from None
            if digest.hexdigest() != self.sha256:
                raise ReidError(f"{self.name}: {self.url} is not the pinned file; nothing was kept")
        return self.cached
