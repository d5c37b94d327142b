"""Runs rules on Spark's Structured Streaming. docs/spark-streaming.md is the manual.

    sources -> chunks -> gate, by source partition -> group, by key -> further hops -> output

A `gate` and a `group` are plain machines that take and give `letters`; `journal` keeps them in the
state store. Neither needs Spark.
"""
