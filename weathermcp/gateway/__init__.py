"""The ways in, HTTP and stdio: admit, dispatch, record."""
