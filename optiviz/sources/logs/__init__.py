"""Other tools' logs. A `Reader` turns files into `Track`s of points, and `ShownRuns` arranges a track as runs."""
