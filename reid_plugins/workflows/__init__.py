"""Jobs that span perception, scoring and storage."""
