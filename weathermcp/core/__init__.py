"""The lowest layer, which every other package may use. It needs no database."""
