"""Mode analysis: compiles a query for sampling, with most unknowns resolved at compile time."""
