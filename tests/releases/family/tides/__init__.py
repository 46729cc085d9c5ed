"""An operator's family, which imports only what the manual shows."""
