"""Environment and Climate Change Canada: warnings."""
