"""Tools for OpenAI vector stores."""
