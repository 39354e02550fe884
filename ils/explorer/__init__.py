"""A web page for what-if analysis in a latent space."""

lazy from ils.explorer.controls import Unit

__all__ = ["Unit"]
