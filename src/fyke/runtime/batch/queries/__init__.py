"""Answers queries on columns: all the rows of a round at once, however many calls they are for.

The plans are those of `fyke.runtime.queries`, and `steps` runs them over `relations`. A *goal* is a
call that a rule makes for each match: `memo` keeps its answers and `calls` finds the missing ones,
unless it only asks for a path, which `graphs` answers.
"""

from fyke.runtime.batch.queries.answers import ColumnQueries

__all__ = ["ColumnQueries"]
