"""The knobs of Deeploy's tiler: each layer's output tile, and which of its transfers have two buffers."""
