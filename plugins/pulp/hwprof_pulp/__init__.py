"""The pulp plugin."""
