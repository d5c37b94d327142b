"""`fyke serve`: HTTP as one more live source and sink of a run. Needs the extra `server`."""
