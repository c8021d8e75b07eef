"""People and their templates."""
