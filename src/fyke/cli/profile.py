"""What `fyke run --profile` adds to the closing summary."""

import json
from collections.abc import Mapping

from fyke.cli.streams import say
from fyke.session.engine import Engine


def tell_profile(engines: Mapping[str, Engine], format: str | None, of_network: bool) -> None:
    """JSON is one line, so that it is the last of standard error."""
    profiles = {name: own for name, each in engines.items() if (own := each.profile())}
    if format == "json":
        found = {name: each.to_dict() for name, each in profiles.items()}
        say(json.dumps({"rule_sets": found} if of_network else next(iter(found.values()))))
        return
    for name, each in profiles.items():
        say(f"\nprofile{f' of {name}' * of_network}: {each}")
