"""Starts commands with the recorder in them. Light on imports, since the script waits for this."""
