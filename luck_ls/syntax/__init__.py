"""The lexer, parser, syntax tree and formatter."""
