"""The PostgreSQL store, for many writers and hosts, with pgvector as its vector index."""
