from weathermcp.protocol.scopes import scope

METRICS = scope("metrics", "Read /metrics")
