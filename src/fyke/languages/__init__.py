"""Front ends: rules as written in, the model out."""
