"""The siracusa plugin."""
