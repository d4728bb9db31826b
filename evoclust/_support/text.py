"""Word lists of names for messages."""

from collections.abc import Sequence


def listing(names: Sequence[str], limit: int = 6) -> str:
    """Join the first few `names` for a message."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(repr, names[:limit])) + more
