"""CPU time from the start of a Hypothesis test to a shrunk counterexample, for injected bugs."""
