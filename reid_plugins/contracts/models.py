"""Other makers' model files. Nothing is downloaded unless `pull` is called."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .errors import ReidError, explain


@dataclass(frozen=True)
class ModelSpec:
    """Registers another maker's model file, for `reid models pull`."""

    name: str
    """What that command calls it."""
    url: str
    """Where its makers publish it."""
    sha256: str
    """The hash that the download must have."""
    description: str = ""
    """One line, with its licence."""

    @property
    def file_name(self) -> str:
        """The last part of the address."""
        return self.url.rpartition("/")[2]

    @property
    def cached(self) -> Path:
        """Where `pull` puts it."""
        import platformdirs

        cache = os.environ.get("REID_CACHE") or platformdirs.user_cache_dir("reid-plugins")
        return Path(cache, self.file_name)

    def path(self) -> Path | None:
        """The user's own file in REID_MODELS, else the pulled one, else None."""
        own = [Path(folder, self.file_name)] if (folder := os.environ.get("REID_MODELS")) else []
        return next((path for path in (*own, self.cached) if path.is_file()), None)

    def pull(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Path:
        """Download the file into the cache. It is kept only if its hash is the pinned one."""
        import pooch

        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(progressbar=_ProgressBar(progress), timeout=30)
        try:
            pooch.retrieve(
                self.url, self.sha256, self.file_name, self.cached.parent, None, downloader
            )
        except OSError as error:
            raise ReidError(
                f"{self.name}: cannot get {self.url} ({explain(error)}); "
                "or copy that file into a folder named by REID_MODELS"
            ) from None
        except ValueError:
            raise ReidError(
                f"{self.name}: {self.url} is not the pinned file; nothing was kept"
            ) from None
        return self.cached


@dataclass
class _ProgressBar:
    """A progress callback, in the shape that pooch expects."""

    report: Callable[[int, int], None]
    done: int = 0
    total: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.report(self.done, self.total)

    def reset(self) -> None:
        self.done = 0

    close = reset
