"""The newest steps and rejects of an engine, by reference, for explanations to replay.

Start at `window`. The past is a row of `eras`, each of which can be replayed by itself. `folding`
keeps the plain facts that older steps left, and `events` holds those that came by a shortcut.
"""

from fyke.session.past.window import Past

__all__ = ["Past"]
