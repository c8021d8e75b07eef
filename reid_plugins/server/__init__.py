"""The HTTP service and the review page, over the Python API."""
