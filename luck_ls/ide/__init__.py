"""Editor features as functions of text and position. Nothing here knows LSP."""
