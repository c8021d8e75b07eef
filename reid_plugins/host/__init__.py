"""Finding plugins, reading the config, building the cues, and opening their networks."""
