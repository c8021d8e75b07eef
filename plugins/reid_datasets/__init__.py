"""Data sets for `reid evaluate`, in the layouts that their owners distribute."""

from reid_plugins import DatasetSpec, hookimpl


@hookimpl
def register_datasets() -> list[DatasetSpec]:
    return [
        DatasetSpec("folders", "reid_datasets.folders:load", "your own: one folder a person"),
        DatasetSpec("viper", "reid_datasets.crops:viper", "VIPeR: 632 people, two cameras"),
        DatasetSpec("market1501", "reid_datasets.crops:market1501", "Market-1501: six cameras"),
        DatasetSpec("ward", "reid_datasets.crops:ward", "WARD: tracklets at three cameras"),
    ]
