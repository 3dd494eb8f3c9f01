"""Runs inside the user's own Python, which may be as old as 3.9 and may not have optiviz.

So it imports only the standard library and, in `training/`, torch. Its own modules are imported as `from .x import y`:
`from . import x` would look for optiviz.
"""
