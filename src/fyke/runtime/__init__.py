"""The three evaluators, which must all give the same output, and what they share.

`rete` takes a row at a time, `batch` takes columns, and `reference` is the slow judge of both. Each
implements `protocol.Runtime`, and `snapshots` carries a working memory between the first two.
"""
