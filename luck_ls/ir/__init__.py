"""The intermediate representation that every program is lowered to, and its values."""
