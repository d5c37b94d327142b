"""The commands that run on Spark, or make a job for it."""
