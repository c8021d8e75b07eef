"""Learning from labelled people: metrics for comparing vectors, and fine-tuning networks.

Trainers import the PyTorch helpers from this package. Those need the `train` extra, and so load
on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
