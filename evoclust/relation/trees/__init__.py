"""Minimum spanning trees under mutual reachability."""
