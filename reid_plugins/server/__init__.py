"""The HTTP service and its review page: a thin layer over `Gallery`."""
