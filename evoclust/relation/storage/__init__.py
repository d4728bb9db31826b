"""One store for each way of holding the data, and the checks on what goes in."""
