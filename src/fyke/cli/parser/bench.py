"""The options of `fyke bench`."""

from typing import Any

from fyke.cli.parser.groups import WITH_SPARK, add_counts, add_format, examples
from fyke.cli.parser.values import count, whole
from fyke.session.options import BATCH_SIZE


def add_sona(benchmarks: Any) -> None:
    add = benchmarks.add_parser(
        "sona",
        help="one rule that finds flowers for many gardens",
        description="Runs SONA(g, a, b, d, s) on seeded flowers with planted solutions, and checks "
        "the matches.",
        epilog=examples(
            "fyke bench sona -g 100 -a 100 -b 99 -d 1000000",
            "fyke bench sona -d 500000 -s 50000 --runtime spark --master 'local[2]'",
        ),
    ).add_argument
    add_counts(
        add,
        ("-g", 3, "gardens, each a pattern of the rule"),
        ("-a", 2, "alpha tests of each garden"),
    )
    add("-b", type=whole, default=1, metavar="N", help="joins on a variable; default: 1")
    add_counts(add, ("-d", 1_000_000, "flowers"))
    add(
        "-s",
        type=count,
        metavar="N",
        help="flowers a second, to measure the response time; default: all at once",
    )
    add_counts(add, ("--solutions", 10, "how many to plant"), ("--seed", 1, "of the data"))
    add("--runtime", choices=WITH_SPARK, default="batch", help="default: batch")
    add("--master", metavar="URL", help="of Spark; default: local[*]")
    add_counts(
        add,
        ("--batch-size", BATCH_SIZE, "the most flowers in one batch"),
        ("--threads", 1, "worker threads of the batch runtime"),
        ("--runs", 1, "how often to measure, after a warm-up; the median counts"),
    )
    add_format(add)
    add("--save", metavar="DIR", help="only write the rule file and the flowers there")
