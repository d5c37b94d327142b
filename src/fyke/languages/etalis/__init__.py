"""The ETALIS language for events: Prolog terms in, rules and queries out.

1. `syntax` reads terms, and `files` sorts them into rules, facts and properties.
2. `survey` and `roles` tell events from background predicates, and `vocabulary` gives them types.
3. `knowledge` makes queries of the background.
4. `grammar` reads each event rule as a tree of `patterns`, with its `goals` in a workable order.
5. `binarising` makes a rule of the model for each operator, whose parts `bodies` gathers.

`lowering` takes the files through steps 2 to 5.
"""

from fyke.languages.etalis.files import File, parse, parse_files
from fyke.languages.etalis.lowering import POLICIES, lower

__all__ = ["POLICIES", "File", "lower", "parse", "parse_files"]
