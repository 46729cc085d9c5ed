"""Weather as codes and figures: places, time, variables and sums. No Django, and no prose."""
