"""The solvers that answer questions about a query, and their result types."""
