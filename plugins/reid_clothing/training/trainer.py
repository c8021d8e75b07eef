"""What `reid train` does for clothing."""

from reid_plugins import ConfigError, Training
from reid_plugins.training import DEVICE

from ..embedder import SHIPPED
from . import distilling, fine_tuning
from .crops import Crops
from .network import Network
from .scenery import scenes_in
from .teacher import Teacher

_CPU_BATCH = 32


def train(task: Training) -> bytes:
    """Trains a copy of the teacher, which for fine-tuning is the shipped network itself."""
    if task.from_scratch and not task.teacher:
        raise ConfigError(
            "give the network to start from with --teacher, such as Intel's "
            "person-reidentification-retail-0286.xml"
        )
    teacher = Teacher(task.teacher or SHIPPED)
    network = Network(teacher, new_head=teacher.width if task.from_scratch else None)
    crops = Crops(task.observations, scenes_in(task.scenery) if task.scenery else [])
    if task.from_scratch:
        steps = task.steps or distilling.STEPS
        batch = _CPU_BATCH if DEVICE.type == "cpu" else distilling.BATCH
        distilling.distil(teacher, [network], crops, steps, batch, task.checkpoint, task.track)
    else:
        steps = task.steps or fine_tuning.STEPS
        fine_tuning.fine_tune(teacher, network, crops, steps, task.checkpoint, task.track)
    return network.exported()
