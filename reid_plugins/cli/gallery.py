"""The commands that manage the people in a gallery: `reid gallery …`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

import reid_plugins as reid

from ..contracts.errors import ConfigError
from ..io.names import clean_name
from ..io.times import when
from .run import GalleryRun

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


def _listed(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {round(value, 2)}" for name, value in values.items())


def list_people(
    run: GalleryRun,
    containing: Annotated[str, typer.Option(help="Part of the name; case and accents aside.")] = "",
) -> None:
    """List everyone, with their templates."""
    with run.admin() as admin:
        people = admin.people(containing=containing)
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

    with run.admin() as admin:
        sightings = admin.sightings(name)
        write_pictures(admin, [each.id for each in sightings], pictures)
    rows = [[s.id, when(s.time), s.camera or "-", s.source, _listed(s.quality)] for s in sightings]
    data = {"name": name, "observations": [asdict(s) | {"time": when(s.time)} for s in sightings]}
    run.result(data, name, [["id", "time", "camera", "source", "quality"], *rows])


def write_pictures(
    gallery: "reid.GalleryAdmin",
    sightings: Sequence[int],
    folder: Path | None,
    *inputs: str,
) -> dict[int, str]:
    """Write the thumbnail of each sighting that has one, and give the files by sighting."""
    files, written = {each: folder / f"{each}.png" for each in sightings if folder}, {}
    reid.check_outputs([(file, "PNG") for file in files.values()], inputs)
    for id_, file in files.items():
        if (picture := gallery.picture(id_)) is not None:
            reid.write_private(file, reid.encode_png(picture))
            written[id_] = str(file)
    return written


def rename(run: GalleryRun, name: str, new_name: str) -> None:
    """Give a person another name."""
    with run.admin() as admin:
        admin.rename(name, new_name)
    run.result({"renamed": name, "to": new_name}, f"Renamed {name} to {new_name}.")


def merge(
    run: GalleryRun,
    name: str,
    into: str,
    yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,
) -> None:
    """Give all of NAME's observations to INTO, and drop the name NAME, unless INTO is anonymous."""

    with run.admin() as admin:
        if admin.merge(name, into) != clean_name(into):
            name, into = into, name
    run.result({"merged": name, "into": into}, f"Merged {name} into {into}.")


def unmerge(run: GalleryRun, name: str) -> None:
    """Undo the latest merge into NAME."""
    with run.admin() as admin:
        back = admin.unmerge(name)
    run.result({"unmerged": back, "from": name}, f"{back} is apart from {name} again.")


def split(
    run: GalleryRun,
    name: str,
    new_name: str,
    sightings: Annotated[list[int], typer.Argument(help="Ids, as `gallery show` lists them.")],
) -> None:
    """Make a new person, NEW_NAME, of some of NAME's observations."""
    with run.admin() as admin:
        admin.split(name, sightings, new_name)
    text = f"Moved {len(set(sightings))} observation(s) from {name} to {new_name}."
    run.result({"split": name, "into": new_name}, text)


def forget(run: GalleryRun, names: list[str], yes: Yes = False) -> None:
    """Erase people, and the anonymous ids that may be them: names, templates and pictures."""
    with run.admin() as admin:
        has_anonymous = bool(admin.people(named=False, limit=1))
    # Cues are loaded only to compare with anonymous ids.
    with run.gallery() if has_anonymous else run.admin() as admin:
        if not yes:
            due = admin.forget(*names, dry_run=True)
            run.confirm(f"Erase {', '.join(names)} for good ({due})?", yes)
        erasure = admin.forget(*names)
    data = {"forgotten": names, "observations": erasure.observations}
    data |= {"anonymous": erasure.anonymous} if erasure.anonymous else {}
    run.result(data, f"Forgot {', '.join(names)}: erased {erasure}.")


def prune(
    run: GalleryRun,
    older_than: Annotated[
        str | None, typer.Option(help="Such as 12h, 30d or 6mo. Default: the config's retention.")
    ] = None,
    yes: Yes = False,
    routine: Annotated[
        bool,
        typer.Option(
            "--routine", help="For a scheduler: do not ask, and hold as the service does."
        ),
    ] = False,
) -> None:
    """Erase old observations, and people left with none."""
    from ..host.config import parse_erasing_duration

    age = run.config.retention if older_than is None else parse_erasing_duration(older_than)
    if age is None:
        raise ConfigError("say how old with --older-than, or set retention in the config")
    with run.admin() as admin:
        if (due := admin.older(age)).observations:
            run.confirm(f"Erase for good: {due}?", yes or routine)
        count = admin.prune(age, routine=routine) if due.observations or routine else 0
    run.result({"erased": count}, f"Erased {replace(due, observations=count)}.")


def export(run: GalleryRun, file: Path) -> None:
    """Write the whole gallery to a new file: a backup, safe to take while it is in use."""
    with run.admin() as admin:
        count = admin.export(file)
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
            question = "Erase outdated templates that cannot be rebuilt, and people left with none?"
            run.confirm(question, yes)
        with run.progress("Reindexing") as progress:
            done = gallery.reindex(
                everything=everything,
                drop_unkept=drop_unkept,
                on_error=run.failed,
                progress=progress,
            )
    dropped = f" Erased the outdated templates of {done.not_kept}." if done.not_kept else ""
    if done.erased:
        dropped += f" Erased {len(done.erased)} people, to enroll again: {', '.join(done.erased)}."
    run.result(asdict(done), f"Rebuilt the templates of {done.rebuilt} observation(s).{dropped}")


COMMANDS = {
    "gallery list": list_people,
    "gallery show": show,
    "gallery rename": rename,
    "gallery merge": merge,
    "gallery unmerge": unmerge,
    "gallery split": split,
    "gallery forget": forget,
    "gallery prune": prune,
    "gallery export": export,
    "gallery import": import_,
    "gallery reindex": reindex,
}
