"""The data as a landscape of density: its hills, the valleys between them, and the plain.

The default fitness judges clusterings by it, and the multi-density problem builds them from it.
"""
