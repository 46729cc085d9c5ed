"""A record of every request, and the usage totals that outlive the records."""
