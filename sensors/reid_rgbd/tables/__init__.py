"""Skeletons in tables: long, with a row for each joint, or wide, with a row for each frame."""
