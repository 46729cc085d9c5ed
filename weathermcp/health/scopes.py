from weathermcp.protocol import scope

METRICS = scope("metrics", "Read /metrics")
