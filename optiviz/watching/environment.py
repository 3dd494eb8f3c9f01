"""Imported before optiviz sets anything for itself, such as a count of threads, which would change results."""

import os

USERS_ENVIRONMENT = dict(os.environ)
