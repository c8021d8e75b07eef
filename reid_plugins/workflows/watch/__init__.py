"""From cameras to identities."""
