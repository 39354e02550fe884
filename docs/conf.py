"""The manual's settings. `make docs` builds it."""

from importlib.metadata import version as installed

project = "ILS"
release = installed("ils")
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
myst_heading_anchors = 3
numpydoc_show_class_members = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
html_theme = "furo"
html_show_copyright = False
