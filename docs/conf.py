"""Sphinx configuration."""

import nprecur

project, release = "nprecur", nprecur.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_show_copyright = "furo", False
myst_heading_anchors, smartquotes = 3, False
default_role = "py:obj"
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "member-order": "bysource"}
napoleon_use_ivar, napoleon_use_rtype = True, False
