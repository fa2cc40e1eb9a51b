"""Property tests and shrinking."""
