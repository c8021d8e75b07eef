"""Measuring cues and their fusion on labelled data."""
