"""The recipes that made the shipped networks. See docs/models.md."""
