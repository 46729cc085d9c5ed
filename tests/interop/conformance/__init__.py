"""A Django app with the tools, resources and prompts that the conformance suite calls."""
