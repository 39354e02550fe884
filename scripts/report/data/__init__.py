"""A run's records and the paper's figures, arranged for the report."""
