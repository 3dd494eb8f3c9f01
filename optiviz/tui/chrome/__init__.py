"""The lines round the panels: the header, the list of runs, the commentary and the timeline."""
