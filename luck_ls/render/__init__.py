"""Results as text, JSON, HTML and DOT."""
