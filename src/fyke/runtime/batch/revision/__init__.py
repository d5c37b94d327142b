"""Retracted and late events on columns. All of a batch's revisions are worked out together.

A *revision* is a step that retracts an event or brings a late one. Its two *sides* are history just
before it and just after, and each version of history has a number, its *epoch*. In a batch:

1. `intake` finds the revisions, and `history` marks each event with the epochs that it is in.
2. `worker` finds the past matches that may differ (`reach`, `selecting`), and fires both sides.
3. `ledger` drops the repeats of distinct types.
4. `corrections` cancels what both sides gave, and outputs the rest.
"""
