"""Turns what a caller wrote into the place that they meant.

`resolution` is the way in, and `lookups` stores its results. For a name that is not stored,
`search` runs these steps:

1. `query` parses the text, in each way that it can be read.
2. `candidates` gathers the places with that name, with the help of `airports` and `areas`.
3. `ranking` weighs them.
4. `choice` chooses the place, or decides to ask the caller, and makes one of the `results`.

That result is the same for all callers. `ties.for_caller` then ranks its contenders again, with
what is known of the caller.

`landmarks` judges Photon's hits, for a name that no town, area or airport has.
"""
