"""From scores to people, on numbers only: normalise, calibrate, fuse, decide and cluster."""
