"""The gallery's database: SQLite or PostgreSQL, its vector indexes, and its migrations."""
