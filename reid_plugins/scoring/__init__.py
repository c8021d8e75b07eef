"""From scores to people: normalise, calibrate, fuse, decide and cluster."""
