"""Measuring on labelled data: protocols, metrics, reports, and a site's calibration."""
