"""`onward ui`: pages over the library, served to this machine alone."""
