"""The recipes that made the shipped networks. See docs/models.md."""

# First, since it turns off the telemetry of the libraries that the recipes import.
import reid_plugins  # noqa: F401
