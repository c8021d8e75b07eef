"""Sensors for ordinary video: files, IP cameras and webcams."""

from reid_plugins import SensorSpec, hookimpl


@hookimpl
def register_sensors() -> list[SensorSpec]:
    return [
        SensorSpec(
            "video", "reid_video.files:VideoFile", "any video that FFmpeg reads", any_file=True
        ),
        SensorSpec(
            "rtsp",
            "reid_video.live:Stream",
            "an IP camera",
            schemes=("rtsp", "rtsps", "http", "https"),
            live=True,
        ),
        SensorSpec("webcam", "reid_video.live:Webcam", "webcam:0", schemes=("webcam",), live=True),
    ]
