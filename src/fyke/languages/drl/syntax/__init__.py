"""DRL text in, syntax tree out. Nothing here knows what a name means."""
