"""Plots, the audit report, and the machinery that builds the book."""
