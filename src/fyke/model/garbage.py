"""Keeps Python's collector of cycles out of work that makes many objects and little garbage."""

import gc


class CollectorPause:
    """A context manager. It is a class since a generator would add much to a single insertion."""

    def __enter__(self) -> None:
        self._collecting = gc.isenabled()
        if self._collecting:  # Or a thread that ends its pause just now could leave it off.
            gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._collecting:
            gc.enable()
