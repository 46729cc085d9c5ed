"""National feeds of warnings in the Common Alerting Protocol (CAP), through one reader."""
