"""Users' tables. A file, a spreadsheet or a DataFrame becomes a `Sheet`, and `encoding` turns that into numbers."""
