"""A tracing compiler: records runs of the general evaluator as straight-line code with side exits."""
