"""Data sets for `reid evaluate`, in the layouts that their owners distribute."""

from reid_plugins import DatasetSpec, hookimpl


@hookimpl
def register_datasets() -> list[DatasetSpec]:
    return [
        DatasetSpec("folders", "reid_datasets.folders:load", "your own: one folder a person"),
        DatasetSpec("viper", "reid_datasets.crops:viper", "VIPeR: 632 people, two cameras"),
        DatasetSpec("market1501", "reid_datasets.crops:market1501", "Market-1501: six cameras"),
        DatasetSpec("ward", "reid_datasets.crops:ward", "WARD: tracklets at three cameras"),
        DatasetSpec("kgbd", "reid_datasets.rgbd:kgbd", "KGBD: Kinect v1 skeletons of 164 walkers"),
        DatasetSpec("pavis", "reid_datasets.rgbd:pavis", "PAVIS RGBD-ID: skeletons and floors"),
        DatasetSpec("utd-mhad", "reid_datasets.rgbd:utd_mhad", "UTD-MHAD: depth and skeletons"),
        DatasetSpec("biwi", "reid_datasets.rgbd:biwi", "BIWI RGBD-ID: 50 people, clothes changed"),
        DatasetSpec("casia-b", "reid_datasets.casia:casia_b", "CASIA-B: silhouettes, 11 views"),
        DatasetSpec("orl", "reid_datasets.orl:orl", "ORL: faces, with the probes shrunk"),
    ]
