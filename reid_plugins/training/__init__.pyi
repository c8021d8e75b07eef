from .backbone import Backbone as Backbone
from .backbone import freeze_norms as freeze_norms
from .session import DEVICE as DEVICE
from .session import SHORT_RUN as SHORT_RUN
from .session import Optimiser as Optimiser
from .session import Session as Session
from .session import mixed_precision as mixed_precision
