"""A scenario as a Python script that needs no optiviz.

The modules here print what is particular to a scenario: constants, its formula and rules, and the final calls. The
linker then copies in every definition that this text uses, from `runtime` and from the engine itself.
"""
