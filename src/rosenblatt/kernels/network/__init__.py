"""The kernels of the multilayer networks."""
