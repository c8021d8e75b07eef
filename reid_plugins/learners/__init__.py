"""Ways to learn a comparison from labelled vectors, for cues and for fusion rules."""
