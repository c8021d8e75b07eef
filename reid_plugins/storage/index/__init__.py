"""Vector indexes, which shortlist the templates nearest to a probe's in a large gallery."""
