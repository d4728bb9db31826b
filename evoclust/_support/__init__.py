"""Helpers that know nothing of clustering: array types, kernels, files and memory."""
