"""Says why a result came about, or why a rule did not fire, by replaying what an engine took.

`recording` is what is replayed, `replay` fills a `journal` from it, and `questions` answers with
the data classes of `answers`. Each kind of rule is explained through the protocol in `kinds`.
"""
