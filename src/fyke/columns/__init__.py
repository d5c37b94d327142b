"""The Arrow forms of the model's values, steps and changes.

`batches` go into a runtime and `blocks` come out. `arrays` converts Python values, `buffers` NumPy
arrays, and `boxing` the tagged bytes in which a column of the type `any` holds its values.
"""
