"""The RETE and DRESS networks as graphs: for JSON, for Graphviz, and for a profile's rows."""
