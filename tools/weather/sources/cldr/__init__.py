"""The names of countries in every language: Unicode CLDR, from the Babel package."""
