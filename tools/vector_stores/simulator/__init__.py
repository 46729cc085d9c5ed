"""A stand-in for OpenAI's vector stores and files. They last as long as the process."""
