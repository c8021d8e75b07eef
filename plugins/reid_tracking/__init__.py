"""The default tracker."""

from reid_plugins import TrackerSpec, hookimpl


@hookimpl
def register_trackers() -> list[TrackerSpec]:
    about = "a Kalman filter for each person, matched on motion, size and colours"
    return [TrackerSpec("kalman", f"{__name__}.kalman:KalmanTracker", about)]
