"""Stand-ins for the weather providers, in their real wire formats. The weather is made up."""
