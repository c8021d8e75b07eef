"""Ways to describe a part."""
