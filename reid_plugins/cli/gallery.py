"""`reid gallery …`"""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..errors import ConfigError
from ..times import when
from .run import GalleryRun

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


def _listed(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {round(value, 2)}" for name, value in values.items())


def list_people(run: GalleryRun) -> None:
    """List everyone, with their templates."""
    with run.roster() as roster:
        people = roster.people()
    rows = [
        [p.name, p.observations, _listed(p.templates), when(p.last_seen), when(p.expires) or "-"]
        for p in people
    ]
    data = [
        asdict(person) | {"last_seen": when(person.last_seen), "expires": when(person.expires)}
        for person in people
    ]
    head = ["name", "observations", "templates", "last seen", "expires"]
    run.result(data, f"{len(people)} people", [head, *rows])


def show(
    run: GalleryRun,
    name: str,
    pictures: Annotated[Path | None, typer.Option(help="Write thumbnails to this folder.")] = None,
) -> None:
    """List one person's observations."""
    from ..files import write_private
    from ..reading.images import encode_png

    with run.roster() as roster:
        sightings = roster.sightings(name)
        for sighting in sightings:
            if pictures and (picture := roster.picture(sighting)) is not None:
                write_private(pictures / f"{sighting.id}.png", encode_png(picture))
    rows = [[s.id, when(s.time), s.camera or "-", s.source, _listed(s.quality)] for s in sightings]
    data = {"name": name, "observations": [asdict(s) | {"time": when(s.time)} for s in sightings]}
    run.result(data, name, [["id", "time", "camera", "source", "quality"], *rows])


def rename(run: GalleryRun, name: str, new_name: str) -> None:
    """Give a person another name."""
    with run.roster() as roster:
        roster.rename(name, new_name)
    run.result({"renamed": name, "to": new_name}, f"Renamed {name} to {new_name}.")


def merge(
    run: GalleryRun,
    name: str,
    into: str,
    yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,
) -> None:
    """Give all of NAME's observations to INTO, and drop the name NAME."""
    with run.roster() as roster:
        roster.merge(name, into)
    run.result({"merged": name, "into": into}, f"Merged {name} into {into}.")


def split(
    run: GalleryRun,
    name: str,
    new_name: str,
    sightings: Annotated[list[int], typer.Argument(help="Ids, as `gallery show` lists them.")],
) -> None:
    """Make a new person, NEW_NAME, of some of NAME's observations."""
    with run.roster() as roster:
        roster.split(name, sightings, new_name)
    text = f"Moved {len(set(sightings))} observation(s) from {name} to {new_name}."
    run.result({"split": name, "into": new_name}, text)


def forget(run: GalleryRun, names: list[str], yes: Yes = False) -> None:
    """Erase people: their names, templates and pictures leave the file."""
    with run.roster() as roster:
        count = sum(len(roster.sightings(name)) for name in names)
        run.confirm(f"Erase {', '.join(names)} and their {count} observation(s) for good?", yes)
        roster.forget(*names)
    run.result({"forgotten": names, "observations": count}, f"Forgot {', '.join(names)}.")


def prune(
    run: GalleryRun,
    older_than: Annotated[
        str | None, typer.Option(help="Such as 12h or 30d. Default: the config's retention.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Erase old observations, and people left with none."""
    from ..config import parse_duration

    age = parse_duration(older_than) if older_than else run.config.retention
    if age is None:
        raise ConfigError("say how old with --older-than, or set retention in the config")
    with run.roster() as roster:
        if count := roster.prune(age, dry_run=True):
            run.confirm(f"Erase {count} observation(s) for good?", yes)
            count = roster.prune(age)
    run.result({"erased": count}, f"Erased {count} observation(s).")


def export(run: GalleryRun, file: Path) -> None:
    """Write the whole gallery to a new file: a backup, safe to take while it is in use."""
    with run.roster() as roster:
        count = roster.export(file)
    run.result({"exported": count}, f"Exported {count} observation(s) to {file}.")


def import_(
    run: GalleryRun,
    file: Annotated[str, typer.Argument(help="An export, or a postgresql:// address.")],
) -> None:
    """Add another gallery to this one."""
    with run.gallery(create="://" in file or Path(file).exists()) as gallery:
        count = gallery.import_from(file)
    run.result({"imported": count}, f"Imported {count} new observation(s).")


def reindex(
    run: GalleryRun,
    everything: Annotated[bool, typer.Option("--all", help="Also those that are current.")] = False,
    drop_unkept: Annotated[
        bool, typer.Option("--drop-unkept", help="Erase outdated templates that cannot be rebuilt.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Rebuild templates after a cue, its options or its weights have changed."""
    with run.gallery() as gallery:
        if drop_unkept:
            run.confirm("Erase outdated templates of which no observation was kept?", yes)
        with run.progress("Reindexing") as progress:
            done = gallery.reindex(
                everything=everything,
                drop_unkept=drop_unkept,
                on_error=run.failed,
                progress=progress,
            )
    dropped = f" Erased the outdated templates of {done.not_kept}." if done.not_kept else ""
    run.result(asdict(done), f"Rebuilt the templates of {done.rebuilt} observation(s).{dropped}")


COMMANDS = {
    "gallery list": list_people,
    "gallery show": show,
    "gallery rename": rename,
    "gallery merge": merge,
    "gallery split": split,
    "gallery forget": forget,
    "gallery prune": prune,
    "gallery export": export,
    "gallery import": import_,
    "gallery reindex": reindex,
}
