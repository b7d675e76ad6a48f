"""The portable C recorder, its assembly, and the decoder of its log."""
