"""The routes that enroll, identify and search: from uploads, or from an edge device's templates."""

import base64
import os
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Query, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from .. import Enrollment, Match
from ..contracts.dataset import Source
from ..contracts.errors import InputError, raise_error
from ..contracts.observation import Observation
from ..contracts.sensor import ImageKind
from ..contracts.template_set import TemplateSet
from ..io.files import file_of
from ..io.hints import Hints, read_options
from ..io.images import thumbnail
from ..io.names import clean_name
from ..io.times import when
from .context import Call, Text, take_turn
from .people import Seen
from .uploads import received, without_folder

router = APIRouter(prefix="/api", tags=["matching"], dependencies=[Depends(take_turn)])
Top = Annotated[int, Field(ge=1, le=100)]
_REVIEW = "Keep the probe for a reviewer if it is undecided. Takes an admin token."


class Upload(BaseModel):
    model_config = ConfigDict(extra="forbid")

    files: list[UploadFile] = Field(min_length=1, description="Pictures, a clip or a recording.")
    camera: Text | None = None
    time: Text | None = Field(default=None, description="ISO 8601 or Unix seconds.")
    kind: ImageKind = "crop"
    body: Text | None = Field(default=None, description="Which person, if there are several.")
    fps: float | None = Field(default=None, description="Of a clip with no clock. Default: 25.")

    def hints(self, call: Call) -> Hints:
        camera, time, body = self.camera or None, self.time or None, self.body or None
        return Hints(
            camera=camera,
            time=time,
            body=body,
            kind=self.kind,
            fps=self.fps,
            most_frames=call.service.limits.frames,
        )


class EnrollUpload(Upload):
    name: Text
    sequence: bool = Field(default=False, description="The pictures are frames of one walk.")


class SearchUpload(Upload):
    top: Top = 5
    seen_by: Text | None = Field(default=None, description="Only this camera's sightings.")
    since: Text | None = None
    until: Text | None = None


class IdentifyUpload(Upload):
    top: Top = 5
    review: bool = Field(default=False, description=_REVIEW)
    picture: bool = Field(default=False, description="Also give the picture that was cut from it.")


class EnrollTemplates(TemplateSet):
    name: Text


@dataclass(frozen=True)
class Enrolled(Enrollment):
    failed: list[str]
    """Why each of the other files was not."""


@dataclass(frozen=True)
class Answer(Match):
    review: int | None
    """The sighting that now waits for a verdict."""
    offered: dict[str, float]
    """The probability of each candidate with evidence enough to show to a person."""
    picture: str | None = None
    """A JPEG in base64."""


class Found(Seen):
    identity: str
    evidence: float


class Searched(BaseModel):
    match: Match
    sightings: list[Found]


@router.post("/enroll")
def enroll(
    call: Call, form: Annotated[EnrollUpload, Form(media_type="multipart/form-data")]
) -> Enrolled:
    """Add an observation of a person for each file. What was enrolled before adds nothing."""
    with received(call.gallery.pipeline.reader, form.files, form.sequence) as sources:
        done = _enroll(call, form.name, sources, form.hints(call))
        folder = sources[0] if os.path.isdir(sources[0]) else os.path.dirname(sources[0])
        return replace(done, failed=[without_folder(each, folder) for each in done.failed])


@router.post("/identify")
def identify(
    call: Call, form: Annotated[IdentifyUpload, Form(media_type="multipart/form-data")]
) -> Answer:
    """Who this is. All the files are one probe."""
    with received(call.gallery.pipeline.reader, form.files, as_one=True) as [source]:
        seen = call.gallery.pipeline.observe(source, read_options(form.hints(call)))
    return _answer(call, seen, form)


@router.post("/everyone/identify")
def identify_everyone(
    call: Call, form: Annotated[IdentifyUpload, Form(media_type="multipart/form-data")]
) -> list[Answer]:
    """Who each person in a picture is, from the left."""
    reader, options = call.gallery.pipeline.reader, read_options(form.hints(call))
    with received(reader, form.files, as_one=True) as [source]:
        people = reader.read_everyone(source, options, raise_error)
    return [_answer(call, seen, form) for seen in people]


@router.post("/search")
def search(
    call: Call, form: Annotated[SearchUpload, Form(media_type="multipart/form-data")]
) -> Searched:
    """Where and when this person was seen: the `top` sightings most like them, match or not."""
    with received(call.gallery.pipeline.reader, form.files, as_one=True) as [source]:
        where = {"seen_by": form.seen_by, "since": form.since, "until": form.until}
        return _search(call, source, form.top, {**form.hints(call), **where})


@router.post("/templates/enroll")
def enroll_templates(call: Call, received: EnrollTemplates) -> Enrolled:
    """The body is a line of `reid describe`, with a name added."""
    return _enroll(call, received.name, [received], {})


@router.post("/templates/identify")
def identify_templates(
    call: Call,
    received: TemplateSet,
    top: Top = 5,
    review: Annotated[bool, Query(description=_REVIEW)] = False,
) -> Answer:
    """The body is a line of `reid describe`."""
    return _identify(call, received, top, review, {})


@router.post("/templates/search")
def search_templates(call: Call, received: TemplateSet, top: Top = 5) -> Searched:
    """The body is a line of `reid describe`."""
    return _search(call, received, top, {})


def _enroll(call: Call, name: str, sources: Sequence[Source], hints: Hints) -> Enrolled:
    failures, name = list[InputError](), clean_name(name)
    done = call.gallery.enroll(name, *sources, on_error=failures.append, **hints)
    if not done.people:
        raise failures[0].reworded("; ".join(each.cause for each in failures[:10]))
    event = _event("enrolled", name, sources[0], hints)
    call.audit("enroll", [name], f"{done.added} added", [event] if done.added else [])
    return Enrolled(**asdict(done), failed=[each.cause for each in failures])


def _answer(call: Call, seen: Observation, form: IdentifyUpload) -> Answer:
    answer = _identify(call, seen, form.top, form.review, {"camera": seen.camera})
    if form.picture and (pixels := seen.picture()) is not None:
        return replace(answer, picture=base64.b64encode(thumbnail(pixels)).decode())
    return answer


def _identify(call: Call, source: Source, top: int, review: bool, hints: Hints) -> Answer:
    if review:
        call.need_admin()
        match, sighting = call.gallery.identify_or_ask(source, top=top, **hints)
    else:
        match, sighting = call.gallery.identify(source, top=top, **hints), None
    event = _event("identified", match.identity, source, hints) | {"probability": match.probability}
    about = [each.identity for each in match.candidates[:1] if match.decision != "unknown"]
    call.audit("identify", about, match.decision, [event] if match.identity else [])
    call.service.metrics.decisions.labels(match.decision).inc()
    offered = {each.identity: probability for each, probability in match.leads()}
    named = replace(match, source=file_of(match.source))
    return Answer(**vars(named), review=sighting, offered=offered)


def _search(call: Call, source: Source, top: int, keywords: dict[str, Any]) -> Searched:
    search = call.gallery.search(source, top=top, **keywords)
    call.audit("search", sorted({each.identity for each, _ in search.found}), search.match.decision)
    found = [
        Found(identity=each.identity, evidence=each.evidence, **vars(seen))
        for each, seen in search.found
    ]
    return Searched(
        match=replace(search.match, source=file_of(search.match.source)), sightings=found
    )


def _event(kind: str, identity: str | None, source: Source, hints: Hints) -> dict[str, Any]:
    camera = source.camera if isinstance(source, TemplateSet) else hints.get("camera")
    return {"event": kind, "identity": identity, "camera": camera, "time": when(time.time())}
