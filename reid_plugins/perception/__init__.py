"""From pictures to annotated observations of one person each."""
