"""The transports, HTTP and stdio. They admit each request, dispatch it and record it."""
