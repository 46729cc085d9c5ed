"""Simulates the imaginary service, which warns of a typhoon south of 40° N."""

from weathermcp.family.simulation import Response


def respond(call):
    typhoon = {"id": "T1", "hazard": "Typhoon", "colour": "red"}
    return Response([typhoon] if float(call.query["lat"]) < 40 else [])
