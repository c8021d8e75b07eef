"""From sources to templates: frames, detections, tracks, annotated observations, then the cues."""
