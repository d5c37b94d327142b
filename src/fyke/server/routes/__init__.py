"""The routes, a module for each group. docs/serve.md describes them for users."""
