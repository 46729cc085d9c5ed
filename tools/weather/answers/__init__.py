"""The parts that answers are made of: their fields, and their words."""
