"""Scores → standard scores → evidence → sum → decision."""
