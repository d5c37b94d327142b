"""Formats and transports: bytes and tables to raw records, and results back to bytes.

On the way in, a `Source` names an input, a `Stream` gives its bytes, and the `Reader` that
`formats` chooses gives `Piece`s of records. A live source is behind a `Tap`, which never waits
long. On the way out, a `Sink` is a place that gets results, and a `Writer` spells them in a format.
"""
