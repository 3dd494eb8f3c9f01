"""The code that only exported scripts run. The linker copies it, one definition at a time.

The names below are those from outside optiviz that a script's printed part may use.
"""

import sys
from copy import deepcopy
from functools import partial
from math import inf, nan
from pathlib import Path

import numpy as np

__all__ = ["Path", "deepcopy", "inf", "nan", "np", "partial", "sys"]
