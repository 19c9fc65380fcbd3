"""This package holds the web page and the routes that serve it."""
