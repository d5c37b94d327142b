"""Measures fyke beside its peers. docs/benchmarks.md gives the workloads and the method."""
