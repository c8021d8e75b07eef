"""Private folders for unfinished files, and the removal of those that a killed process left.

A folder's process holds a lock in it, which the operating system frees however that process ends.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SHORT_TEMP = "/tmp" if os.name == "posix" else None
"""For Unix sockets, whose paths must be short."""
_PREFIX, _LOCK = ".partial-", "lock"
_swept: set[str] = set()


@contextlib.contextmanager
def scratch_folder(parent: str | os.PathLike[str] | None = None) -> Iterator[Path]:
    """An empty folder in `parent`, by default the temporary folder, that goes when this ends."""
    parent = os.path.abspath(parent or tempfile.gettempdir())
    # Once only, since a command may write thousands of files into one folder.
    if parent not in _swept:
        _swept.add(parent)
        remove_abandoned(parent)
    holder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with _lock_of(holder):
            (folder := holder / "files").mkdir()
            yield folder
    finally:
        shutil.rmtree(holder, ignore_errors=True)


def remove_abandoned(parent: str | os.PathLike[str]) -> None:
    """Removes this user's scratch folders in `parent` whose processes have ended."""
    for holder in Path(parent).glob(f"{_PREFIX}{'?' * 8}"):
        # A lock that is held raises TimeoutError, which is an OSError.
        with contextlib.suppress(OSError):
            is_own = os.name != "posix" or holder.lstat().st_uid == os.getuid()
            # One with nothing but the lock in it may be about to take that.
            if is_own and not holder.is_symlink() and set(os.listdir(holder)) - {_LOCK}:
                with _lock_of(holder).acquire(blocking=False):
                    pass
                shutil.rmtree(holder)


def _lock_of(holder: Path) -> Any:
    from filelock import FileLock

    return FileLock(holder / _LOCK, mode=0o600, thread_local=False)
