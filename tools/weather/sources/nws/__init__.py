"""The US National Weather Service: warnings."""
