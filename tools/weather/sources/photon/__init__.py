"""Photon, a search for landmarks and addresses in OpenStreetMap. It is off unless set."""
