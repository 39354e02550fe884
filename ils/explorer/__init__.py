"""A web page for what-if analysis in a latent space."""
