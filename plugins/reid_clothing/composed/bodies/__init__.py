"""Ways to divide a person into parts."""
