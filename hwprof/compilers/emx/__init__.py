"""Instrumented C for a standard ONNX model, through emx-onnx-cgen."""

from hwprof.compilers.emx.buffers import Buffer, seeded_inputs
from hwprof.compilers.emx.network import Network, prepare
from hwprof.compilers.emx.source import generate

__all__ = ["Buffer", "Network", "generate", "prepare", "seeded_inputs"]
