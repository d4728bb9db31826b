"""Helpers that know nothing of clustering: array types, kernels, seeds, files and memory."""
