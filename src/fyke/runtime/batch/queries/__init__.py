"""Answers queries on columns: all the rows of a round at once, however many calls they are for."""

from fyke.runtime.batch.queries.answers import ColumnQueries

__all__ = ["ColumnQueries"]
