"""News, from the RSS and Atom feeds that an admin lists."""
