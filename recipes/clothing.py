"""Distils Intel's largest re-identification network into two smaller ones, at half the size."""

from reid_clothing.training.distilling import distil
from reid_clothing.training.figures import Figures
from reid_clothing.training.network import Network
from reid_clothing.training.teacher import Teacher
from reid_plugins import write_private

from .job import Job
from .people import People, draw

_TEACHER, _STARTS = "0277", {"clothing-fast": "0287", "clothing": "0286"}


class _UprightPeople:
    def __init__(self, people: People) -> None:
        self._people, self.fingerprint = people, people.fingerprint
        self._weights = people.is_upright * people.weighted(ccp=2.5, coco=2)

    def draw(self, count: int) -> Figures:
        return self._people.figures(draw(self._weights, count))


def train(job: Job) -> None:
    def intel(number: str) -> Teacher:
        return Teacher(job.intel / f"person-reidentification-retail-{number}.xml")

    teacher = intel(_TEACHER)
    students = [Network(intel(number), new_head=teacher.width) for number in _STARTS.values()]
    crowd = _UprightPeople(People(job.packs))
    distil(teacher, students, crowd, job.steps, job.batch, job.checkpoint, job.track)
    for name, student in zip(_STARTS, students, strict=True):
        write_private(job.out / f"{name}.onnx", student.exported())
