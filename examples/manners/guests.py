"""Prints a made-up guest list as JSON Lines, and the facts with which Miss Manners starts.

    python examples/manners/guests.py 16 | fyke run examples/manners/rules.drl --facts -

The seed is fixed. As in the classic data, the sexes are equal in number and each guest has two or
three of three hobbies, so the search never has to go back.
"""

import json
import random
import sys
from collections.abc import Iterator

HOBBIES = ["chess", "opera", "sailing"]


def records(guests: int) -> Iterator[dict[str, object]]:
    rng = random.Random(1)
    sexes = ["fm"[number % 2] for number in range(guests)]
    # The first guest takes the first seat, and so must be of the sex that has any odd one over.
    for number, sex in enumerate(["f", *rng.sample(sexes[1:], guests - 1)], 1):
        for hobby in rng.sample(HOBBIES, rng.randint(2, 3)):
            yield {"@type": "Guest", "name": f"guest {number}", "sex": sex, "hobby": hobby}
    yield {"@type": "LastSeat", "seat": guests}
    yield {"@type": "Count", "value": 1}
    yield {"@type": "Context", "state": "start"}


if __name__ == "__main__":
    for record in records(int(sys.argv[1]) if sys.argv[1:] else 16):
        print(json.dumps(record))
