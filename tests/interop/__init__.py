"""The service against programs that others wrote. bin/install-peers installs them."""
