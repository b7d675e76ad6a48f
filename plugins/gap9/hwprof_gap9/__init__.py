"""The gap9 plugin."""
