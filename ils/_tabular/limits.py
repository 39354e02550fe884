"""The largest table that ILS accepts."""

MAX_ROWS = 10_000_000
MAX_FEATURES = 20_000
MAX_LEVELS = 5_000
MAX_CLASSES = 1_000
MAX_CELLS = 1_000_000_000


def check_size(rows: int, features: int) -> None:
    """Refuse a table whose encoded form would be past the limits."""
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (features, MAX_FEATURES, "encoded features"),
        (rows * features, MAX_CELLS, "encoded cells (rows x features)"),
    ):
        if count > limit:
            raise ValueError(f"The table has {count:,} {what}; the limit is {limit:,}.")
