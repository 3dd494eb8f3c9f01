"""Makes a run of a script a trial: with another optimizer, an early end or a sweep of rates, and with files of its own.

Unlike the rest of the recorder, this changes the script, so its faults end the trial: one that went on would mislead.
"""
