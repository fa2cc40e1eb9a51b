"""One small module for each editor feature. The logic is in `ide`; these only translate."""
