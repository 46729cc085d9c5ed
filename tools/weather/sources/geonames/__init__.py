"""Regions, counties and countries, shipped as files. NOTICE gives their sources and licences."""
