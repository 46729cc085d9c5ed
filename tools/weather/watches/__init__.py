"""Watches: saved checks of limits, which the worker repeats, and whose owners are told of changes.

`terms` says what one watches, and `saving` makes and stops it. `checking` is the worker's round,
for which `fetching` gets the weather within the quota. `notices` has the words.
"""
