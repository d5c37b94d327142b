"""What every language lowers to and every runtime implements. It imports no heavy library."""
