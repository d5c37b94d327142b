"""The Arrow forms of the model's values, steps and changes."""
