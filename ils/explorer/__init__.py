"""A web page for what-if analysis in a latent space."""

lazy from ils._tabular.units import Unit

__all__ = ["Unit"]
