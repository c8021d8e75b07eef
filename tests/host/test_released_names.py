import subprocess
import sys

RELEASED = """
Abstention AdaBoost Background Body Calibration Candidate Choice Cluster CommandSpec Config
ConfigError Cue CueSpec Dataset DatasetSpec DepthView Detections Detector DetectorSpec Enrollment
Event Feed Floats Frame Gallery GalleryError GalleryRun Host IMAGE_SUFFIXES Image InputError
Integers Intrinsics Kissme Landmarks METRICS Mask Match Metric ModelSpec NotFoundError Observation
Options Partials Pcca Person Pipeline Prdc RankSvm ReadOptions Reader ReidError Review Rig Rule
RuleSpec Run Sample Scores Search Sensor SensorSpec Sighting Skeleton Source StoreError Template
TemplateSet Templates Track Training Trial Xqda batched boosted_weights build_choice decode_image
diagnose_import encode_png estimate_mask evaluate for_seconds fuse hints hookimpl import_extra
iter_rows list_folder logistic_weights match_page open_image open_media open_network overlaps rank
ranksvm_weights read_bytes read_columns read_image read_rows read_text replacing rerank
squared_distances to_numbers train unit_plane unit_rows validated without_secrets write_private
"""


def test_every_public_name_of_0_2_0_still_loads():
    names = RELEASED.split()
    assert len(names) == 111
    # In a new process, where no other import has prepared the way.
    subprocess.run(
        [sys.executable, "-c", f"from reid_plugins import hints, {', '.join(names)}"], check=True
    )
