"""The two solvers of Algorithm 3."""
