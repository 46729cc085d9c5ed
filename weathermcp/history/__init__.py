"""A record of every request, and the usage rollups that outlive the records.

A request fills in an `entries.Entry`, `privacy` trims it, and `recording` commits it. If the
database is down, it waits in the `spool`. `selection`, `search`, `usage`, `missed` and `export`
read the history, and `erasing` and `tasks` remove from it.
"""
