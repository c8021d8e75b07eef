"""`watch`: follows people through cameras, gives each track an identity, and stores the visits."""
