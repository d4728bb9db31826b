"""Clusterings, objectives, representations and individuals."""
