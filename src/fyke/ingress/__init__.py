"""Raw records in, ordered steps and rejects out."""
