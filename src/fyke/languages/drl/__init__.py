"""Drools rule files: text in, model out."""
