"""A working memory as data that belongs to no runtime and to no plan.

`contents` says what a snapshot holds, and `stored` how it is written. `signature` tells whether the
rules have changed, and `carrying` what of a snapshot then remains. All but `signature` load Arrow.
docs/checkpoints.md has the format.
"""
