"""The portable C recorder, and its assembly from the fragments of a plugin."""
