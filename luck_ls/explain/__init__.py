"""Why a query generates a value, or does not."""
