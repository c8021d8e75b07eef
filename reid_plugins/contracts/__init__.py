"""The types and hooks that plugins see, and the errors."""
