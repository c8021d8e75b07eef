"""An anchor-free detector of people, for pictures whose sides are multiples of 32."""
