"""Files, folders, tables and images in; safe writing out."""
