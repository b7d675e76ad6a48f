"""Building a generated model and running it on this machine."""
