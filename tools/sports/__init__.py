"""Soccer results and fixtures, from football-data.org."""
