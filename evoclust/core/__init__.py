"""Clusterings, objectives, individuals and the toolbox."""
