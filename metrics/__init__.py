"""Scores of a latent space and of counterfactuals, one measure a file."""
