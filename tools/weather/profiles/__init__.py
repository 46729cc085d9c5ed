"""What the server knows about who is asking: their preferences and their named places.

`preferences` and `named_places` check and save them, for the tools, the console, the commands and
the API alike. `saved` reads one owner's through a cache, and `values` reads the client's hints and
the server's defaults. `profile` merges all these, and finds the place that a call means.
"""
