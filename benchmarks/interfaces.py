"""Every command, Python call and route, on a usual input and on ten times as much."""

import contextlib
import itertools
import shlex
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

import av
import numpy as np
import pillow_heif

from common import REID, find, seconds, show
from reid_plugins import Gallery, evaluate, fuse
from servers import Service

_COMMANDS = """\
enroll people
identify {probe}
identify {probes}
identify {probes} --report page.html
identify walk.mkv
identify scene.jpg
identify scene.heic
identify scene.avif
describe {probes}
search {probe}
calibrate
evaluate folders people
evaluate folders people --report page.html
fuse scores.csv
evaluate folders few --preset sdalf
evaluate folders few --preset cps
evaluate folders few --preset deformable
evaluate folders few --preset triangulated
watch street.mp4 -g watched.db
watch street.h264 --fps 10 -g raw.db
watch street.mp4 -g shown.db --tracks t.csv --report day.html --render seen.mp4
watch untracked.mkv -g lifted.db
visits -g watched.db --csv visits.csv
summary -g watched.db --report summary.html
search --upper red -g watched.db --report red.html
measure walk.mkv
record walk.mkv replay
identify replay
draw walk.mkv
simulate again.mkv seconds={seconds}
gallery list
gallery show p0
gallery export backup.db
gallery import backup.db -g restored.db
gallery reindex --all
gallery rename p1 other
gallery merge other p2
gallery unmerge p2
gallery split p0 half 1
gallery forget p3 --yes
gallery prune --older-than 1s --yes
tokens add desk
init
doctor
models list
plugins list
plugins new mine
plugins check clothing
"""


def _make_inputs(size: int) -> list[str]:
    """For each unit: 75 people in 8 crops, 50 probes, 8 s of street, 3 s of RGB-D, a megapixel."""
    files = sorted(find("market1501").absolute().glob("bounding_box_train/*.jpg"))
    groups = (list(own) for _, own in itertools.groupby(files, lambda file: file.name[:4]))
    probes = []
    for number, own in zip(range(75 * size), groups, strict=False):
        Path("people", f"p{number}").mkdir(parents=True)
        for file in own[1:9]:
            Path("people", f"p{number}", file.name).symlink_to(file)
        probes.append(str(own[0]))
        if number < 10 * size:
            shutil.copytree(f"people/p{number}", f"few/p{number}", symlinks=True)
    with av.open(find("pets09_s2l1") / "vtest.avi") as whole, av.open("street.mp4", "w") as part:
        stream = part.add_stream("h264", 10, width=768, height=576, options={"preset": "fast"})
        for frame in itertools.islice(whole.decode(video=0), 79 * size):
            part.mux(stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(format="rgb24"))))
        part.mux(stream.encode())
    with av.open("street.mp4") as clip, av.open("street.h264", "w") as raw:
        stream = raw.add_stream_from_template(clip.streams.video[0])
        for packet in (each for each in clip.demux() if each.size):
            packet.stream = stream
            raw.mux(packet)
    pillow_heif.register_heif_opener()
    photo = frame.to_image(width=round(1280 * size**0.5), height=round(960 * size**0.5))
    for suffix in ("jpg", "heic", "avif"):
        photo.save(f"scene.{suffix}")
    for name, tracker in (("walk", "skeletons"), ("untracked", "none")):
        scene = f"seconds={3 * size}&tracker={tracker}"
        subprocess.run([*REID, "simulate", f"{name}.mkv", scene], capture_output=True)
    rng, pairs = np.random.default_rng(0), np.ndindex(100 * size, 200)
    rows = (
        f"q{a},p{b},{cue},{rng.normal(3 * (a % 200 == b)):.4f},p{a % 200}\n"
        for a, b in pairs
        for cue in "xy"
    )
    Path("scores.csv").write_text("probe,candidate,cue,score,truth\n" + "".join(rows))
    return probes[: 50 * size]


def _at_both_sizes(measure: Callable[[int, list[str]], Iterator[tuple[str, float]]]) -> None:
    found = defaultdict(list)
    for size in (1, 10):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            for label, value in measure(size, _make_inputs(size)):
                found[label].append(value)
    for label, (usual, tenfold) in found.items():
        show(label, usual=usual, tenfold=tenfold)


def commands() -> None:
    """seconds from start to end"""

    def measure(size: int, probes: list[str]) -> Iterator[tuple[str, float]]:
        values = {
            "probe": shlex.quote(probes[0]),
            "probes": shlex.join(probes),
            "seconds": 3 * size,
        }
        for line in _COMMANDS.splitlines():
            began, command = time.perf_counter(), [*REID, *shlex.split(line.format(**values))]
            subprocess.run(command, check=True, capture_output=True)
            yield line, time.perf_counter() - began

    _at_both_sizes(measure)


def python() -> None:
    """ms a call"""

    def measure(_: int, probes: list[str]) -> Iterator[tuple[str, float]]:
        with Gallery("g.db") as gallery, Gallery("other.db") as other:
            calls = {
                "enroll_folder": lambda: gallery.enroll_folder("people"),
                "Gallery": lambda: Gallery("g.db").close(),
                "identify, the first": lambda: gallery.identify(probes[0]),
                "identify": lambda: gallery.identify(probes[1]),
                "identify_many": lambda: list(gallery.identify_many(probes)),
                "enroll": lambda: gallery.enroll("new", probes[2]),
                "identify, after that": lambda: gallery.identify(probes[3]),
                "search": lambda: gallery.search(probes[4]),
                "identify RGB-D": lambda: gallery.identify("walk.mkv"),
                "identify_many, a scene": lambda: list(gallery.identify_many(["scene.jpg"])),
                "the same as HEIC": lambda: list(gallery.identify_many(["scene.heic"])),
                "search_by_description": lambda: gallery.search_by_description(upper="red"),
                "merge": lambda: gallery.merge("p5", "p6"),
                "unmerge": lambda: gallery.unmerge("p6"),
                "calibrate": gallery.calibrate,
                "people": gallery.people,
                "export": lambda: gallery.export("backup.db"),
                "forget": lambda: gallery.forget("p3"),
                "prune": lambda: gallery.prune(timedelta(0)),
                "import_from": lambda: gallery.import_from("backup.db"),
                "watch": lambda: list(other.watch("street.mp4")),
                "visits": other.visits,
                "summary_page": other.summary_page,
                "watch with no tracker": lambda: list(other.watch("untracked.mkv")),
                "evaluate": lambda: evaluate("folders", "people"),
                "fuse": lambda: fuse(["scores.csv"]),
            }
            yield from ((label, 1000 * seconds(call, 1)) for label, call in calls.items())

    _at_both_sizes(measure)


def routes() -> None:
    """ms a request, the median of five"""

    def measure(_: int, probes: list[str]) -> Iterator[tuple[str, float]]:
        with Gallery("g.db") as gallery:
            gallery.enroll_folder("people")
            list(gallery.watch("street.mp4"))
            sent = [gallery.pipeline.describe(each).model_dump() for each in probes[:5]]
            own = [gallery.sightings(f"p{n}")[0].id for n in range(5)]
        photos = [{"files": ("a.jpg", Path(each).read_bytes())} for each in probes[:5]]
        # As files, since the client takes quadratic time to send one long string of bytes.
        walk = [("files", Path(name).open("rb")) for name in ("walk.mkv", "walk.json")]  # noqa: SIM115
        scenes = {each: {"files": Path(f"scene.{each}").open("rb")} for each in ("jpg", "heic")}  # noqa: SIM115
        requests = {
            "GET /health": lambda n: {},
            "GET /metrics": lambda n: {},
            "POST /api/identify": lambda n: {"files": photos[n]},
            "POST /api/identify RGB-D": lambda n: {"files": walk},
            "POST /api/everyone/identify": lambda n: {"files": scenes["jpg"]},
            "POST /api/everyone/identify HEIC": lambda n: {"files": scenes["heic"]},
            "GET /api/search": lambda n: {"params": {"upper": "red"}},
            "GET /api/visits": lambda n: {},
            "GET /api/visits.csv": lambda n: {},
            "GET /api/summary/plots": lambda n: {},
            "POST /api/search": lambda n: {"files": photos[n]},
            "POST /api/enroll": lambda n: {"files": photos[n], "data": {"name": f"new{n}"}},
            "POST /api/templates/identify": lambda n: {"json": sent[n]},
            "POST /api/templates/enroll": lambda n: {"json": sent[n] | {"name": f"sent{n}"}},
            "GET /api/people": lambda n: {},
            "GET /api/people/p{n}": lambda n: {},
            "GET /api/portraits/p{n}": lambda n: {},
            "GET /api/reviews": lambda n: {},
            "GET /api/audit": lambda n: {},
            "PATCH /api/people/new{n}": lambda n: {"json": {"name": f"named{n}"}},
            "POST /api/merge": lambda n: {"json": {"name": f"named{n}", "into": f"p{n}"}},
            "POST /api/unmerge": lambda n: {"json": {"name": f"p{n}"}},
            "POST /api/split": lambda n: {
                "json": {"name": f"p{n}", "sightings": [own[n]], "new_name": f"s{n}"}
            },
            "DELETE /api/people/p{n}": lambda n: {},
        }
        with Service("g.db", "--max-upload", 2000) as service:
            for label, more in requests.items():
                method, path, *_ = label.split()
                answers = (
                    service.admin.request(method, path.format(n=n), **more(n)) for n in range(5)
                )
                times = [each.raise_for_status().elapsed.total_seconds() for each in answers]
                yield label, 1000 * np.median(times)

    _at_both_sizes(measure)


PARTS = commands, python, routes
