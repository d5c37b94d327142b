"""Says what rules will do, what in them may surprise, and what they have done.

Nothing here changes a running engine. There is a part for each command: `plan` (with `description`
and `drawing`), `review` (with `checks`), `profile`, `explain`, `diff` and `verify`.
"""
