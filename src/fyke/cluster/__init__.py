"""Runs rules on many machines. Only the modules that import pyspark need it; the rest are plain.

A `job` takes the rules to the executors. Input is cut into `parcels` of events, which `routing`
addresses to the *buckets* that `planner.stages` laid out. They travel as `loads`, the rows that
Spark shuffles. `tasks` run each bucket, and `sort_keys` put the output in one machine's order.
"""
