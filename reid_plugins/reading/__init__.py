"""From files, folders and arrays to observations."""
