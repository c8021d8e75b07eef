"""Shortlists: the templates of one cue that are most like a probe's, in a large gallery."""
