"""From frames to people: finding, following and cutting them out."""
