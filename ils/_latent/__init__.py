"""The latent space: its solvers, nearest neighbours, and the VAE."""
