"""Logs in CSV and the like. Their layout is found as that of any table is."""
