"""Java's values at run time: what generated code holds, and the operators that it calls."""
