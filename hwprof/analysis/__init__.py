"""Metrics, findings, merging and comparison."""
