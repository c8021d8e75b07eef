# The public API, in the order and the groups of docs/python.md.
# ruff: noqa: I001

# What is observed
from .contracts.observation import Observation as Observation
from .contracts.skeleton import Skeleton as Skeleton
from .contracts.geometry import DepthView as DepthView
from .contracts.geometry import Intrinsics as Intrinsics
from .contracts.observation import Landmarks as Landmarks

# For users
from .api import Gallery as Gallery
from .workflows.admin import GalleryAdmin as GalleryAdmin
from .io.hints import Hints as Hints
from .contracts.dataset import Source as Source
from .scoring.result import Match as Match
from .scoring.result import Candidate as Candidate
from .scoring.result import Term as Term
from .workflows.enroll import Enrollment as Enrollment
from .workflows.admin import Person as Person
from .workflows.admin import Sighting as Sighting
from .workflows.search import Search as Search
from .storage.reviews import Review as Review
from .storage.erasing import Erasure as Erasure
from .workflows.watch.feeds import Feed as Feed
from .workflows.watch.events import Event as Event
from .perception.pipeline import Pipeline as Pipeline
from .contracts.template_set import TemplateSet as TemplateSet
from .host.config import Config as Config
from .host.plugins import Host as Host
from .workflows.cluster import Cluster as Cluster
from .evaluation.evaluate import evaluate as evaluate
from .evaluation.score_fusion import fuse as fuse
from .training.fine_tuning import train as train
from .api import match_page as match_page
from .contracts.dataset import Dataset as Dataset
from .contracts.dataset import Sample as Sample
from .contracts.dataset import Trial as Trial
from .evaluation.metrics import rank as rank
from .scoring.reranking import rerank as rerank
from .contracts.errors import ReidError as ReidError
from .contracts.errors import InputError as InputError
from .contracts.errors import ConfigError as ConfigError
from .contracts.errors import GalleryError as GalleryError
from .contracts.errors import NotFoundError as NotFoundError
from .contracts.errors import StoreError as StoreError

# For cue authors
from .contracts.hooks import hookimpl as hookimpl
from .contracts.cue import Cue as Cue
from .contracts.hooks import CueSpec as CueSpec
from .contracts.options import Options as Options
from .contracts.template import Template as Template
from .contracts.template import Abstention as Abstention
from .contracts.template import Templates as Templates
from .contracts.template import Scores as Scores
from .contracts.calibrator import Calibration as Calibration
from .contracts.annotator import Annotator as Annotator
from .contracts.hooks import AnnotatorSpec as AnnotatorSpec
from .contracts.hooks import ModalitySpec as ModalitySpec
from .contracts.posture import Posture as Posture
from .evaluation.samples import sample_observations as sample_observations
from .host.networks import open_network as open_network
from .host.networks import new_session as new_session
from .contracts.models import ModelSpec as ModelSpec
from .contracts.training import Training as Training
from .contracts.training import Track as Track
from .contracts.arrays import Image as Image
from .contracts.arrays import Mask as Mask
from .contracts.arrays import Floats as Floats
from .contracts.arrays import Integers as Integers
from .contracts.template import unit_rows as unit_rows
from .contracts.template import squared_distances as squared_distances
from .perception.masks import estimate_mask as estimate_mask
from .host.parallel import batched as batched
from .host.config import validated as validated

# For sensor authors
from .contracts.sensor import Sensor as Sensor
from .contracts.hooks import SensorSpec as SensorSpec
from .contracts.sensor import Frame as Frame
from .contracts.sensor import Body as Body
from .contracts.sensor import Rig as Rig
from .contracts.sensor import ReadOptions as ReadOptions
from .contracts.observation import unit_plane as unit_plane
from .contracts.detector import Detector as Detector
from .contracts.hooks import DetectorSpec as DetectorSpec
from .contracts.detector import Detections as Detections
from .contracts.tracker import Tracker as Tracker
from .contracts.hooks import TrackerSpec as TrackerSpec
from .contracts.tracker import TrackedBox as TrackedBox
from .contracts.tracker import LOST_SECONDS as LOST_SECONDS
from .perception.background import Background as Background
from .perception.boxes import overlaps as overlaps
from .perception.boxes import box_pixels as box_pixels
from .perception.reader import Reader as Reader
from .perception.sensors import for_seconds as for_seconds
from .io.media import open_media as open_media
from .io.media import creation_time as creation_time
from .io.addresses import without_secrets as without_secrets
from .io.files import list_folder as list_folder
from .io.files import read_bytes as read_bytes
from .host.config import read_settings as read_settings
from .io.tables import read_text as read_text
from .io.tables import read_rows as read_rows
from .io.tables import iter_rows as iter_rows
from .io.tables import read_columns as read_columns
from .io.tables import to_numbers as to_numbers
from .io.images import IMAGE_SUFFIXES as IMAGE_SUFFIXES
from .io.images import read_image as read_image
from .io.images import decode_image as decode_image
from .io.images import open_image as open_image
from .io.images import encode_png as encode_png
from .host.extras import import_extra as import_extra
from .host.extras import diagnose_import as diagnose_import

# For authors of calibrators, rules and metrics
from .contracts.calibrator import Calibrator as Calibrator
from .contracts.hooks import CalibratorSpec as CalibratorSpec
from .contracts.calibrator import Pairs as Pairs
from .contracts.rule import Rule as Rule
from .contracts.hooks import RuleSpec as RuleSpec
from .contracts.rule import Partials as Partials
from .scoring.fusing import learned_weights as learned_weights
from .scoring.weights import logistic_weights as logistic_weights
from .scoring.weights import ranksvm_weights as ranksvm_weights
from .scoring.weights import boosted_weights as boosted_weights
from .training.metrics import Metric as Metric
from .host.choices import METRICS as METRICS
from .host.choices import Choice as Choice
from .host.choices import build_choice as build_choice
from .training.projections import Kissme as Kissme
from .training.projections import Xqda as Xqda
from .training.projections import Pcca as Pcca
from .training.projections import Prdc as Prdc
from .training.metrics import AdaBoost as AdaBoost
from .training.metrics import RankSvm as RankSvm

# For authors of commands and data sets
from .contracts.hooks import CommandSpec as CommandSpec
from .cli.run import Run as Run
from .cli.run import GalleryRun as GalleryRun
from .cli import hints as hints
from .io.output_checks import check_outputs as check_outputs
from .io.outputs import replacing as replacing
from .io.outputs import write_private as write_private
from .io.outputs import WRITER_MARK as WRITER_MARK
from .contracts.hooks import DatasetSpec as DatasetSpec
