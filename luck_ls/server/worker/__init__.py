"""The process that runs users' programs, so that the server never does and can always stop them."""
