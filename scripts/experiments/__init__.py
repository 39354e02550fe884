"""What one cell of the sweep computes."""
