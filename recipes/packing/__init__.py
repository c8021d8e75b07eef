"""From the public data sets to packs, which are small enough to carry to a machine with a GPU."""
