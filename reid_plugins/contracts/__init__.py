"""What the host and its plugins exchange. Imports nothing heavier than NumPy and pydantic."""
