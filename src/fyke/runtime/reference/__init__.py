"""The reference evaluator: docs/semantics.md as code, and the judge of the other runtimes.

It keeps every fact and finds every match from scratch, so it suits short streams only.
"""

from fyke.runtime.reference.runtime import ReferenceRuntime

__all__ = ["ReferenceRuntime"]
