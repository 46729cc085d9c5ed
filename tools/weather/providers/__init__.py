"""One module for each upstream service: its requests, and its replies turned into `data`."""
