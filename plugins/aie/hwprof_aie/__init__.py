"""The aie plugin."""
