"""The host plugin."""
