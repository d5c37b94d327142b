"""Pages give back each row by its place, however they are merged and forgotten."""

from unittest.mock import patch

import numpy as np
import pyarrow as pa

from fyke.runtime.batch.column import Column
from fyke.runtime.batch.revision.pages import Pages


def test_rows_that_are_kept_can_be_read_in_any_order():
    rng, pages, kept, count = np.random.default_rng(0), Pages(), np.zeros(0, np.int64), 0
    with patch("fyke.runtime.batch.revision.pages._SMALL", 8):
        for size in rng.choice([1, 1, 2, 5, 20], 80).tolist():
            own, count = np.arange(count, count + size), count + size
            columns = {"text": Column(pa.array(map(str, own), pa.large_string()))}
            columns |= {"odd": Column(own % 2)} if (own % 2).any() else {}
            kept = np.append(kept[rng.random(len(kept)) < 0.7], pages.append(size, columns))
            pages.keep(kept)
            asked = rng.choice(kept, 10)
            facts = pages.facts(asked)
            assert facts.column("text").values.to_pylist() == list(map(str, asked))
            assert facts.ints("odd").tolist() == (asked % 2).tolist()
