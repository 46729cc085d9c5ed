"""A family as an operator wrote it for release 1. Never change it to suit a later release."""
