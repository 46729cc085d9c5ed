"""The schemas of results, and all their wording. There is a module for each tool's answer."""
