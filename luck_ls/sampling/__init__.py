"""Drawing values."""
