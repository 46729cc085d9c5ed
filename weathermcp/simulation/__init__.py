"""The loopback server on which each family runs stand-ins for its upstreams."""
