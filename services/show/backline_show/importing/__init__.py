"""The setlists that people have: spreadsheets, chord charts and MainStage concerts."""
