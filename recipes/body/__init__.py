"""The mask and 17 joints of the person in the middle of a window."""
