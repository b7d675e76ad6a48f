"""Placing probes in the output of a code generator."""
