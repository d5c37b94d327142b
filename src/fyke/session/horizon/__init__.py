"""Snapshots of a run whose events can still be revised.

The *horizon* is `revise_within` behind the clock. Only what is before it is settled, so a snapshot
is the working memory at the horizon, and the steps since.
"""
