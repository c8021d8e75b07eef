"""The detector `depth`: finds the floor and each person's pixels in a depth image."""
