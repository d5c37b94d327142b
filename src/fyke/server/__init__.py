"""`fyke serve`: HTTP as one more live source and sink of a run. Needs the extra `server`.

Start at `app`. The `routes` reach the run through a `service`, and wait for the engine's thread at
its `desk`. A `journal` keeps output for readers, and the `rulebook` the texts that `drafts` change.
"""
