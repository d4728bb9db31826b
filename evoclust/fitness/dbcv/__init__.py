"""Density-based clustering validation (Moulavi et al., 2014), in both of its definitions."""
