# The checks of features that weathermcp does not offer, as scenario:check. All others must pass.
server:
  # Log messages to the client. The logging capability is not declared.
  - logging-set-level:logging-set-level
  - tools-call-with-logging:tools-call-with-logging

  # Progress notices. They need a stream, and every reply is one JSON document.
  - tools-call-with-progress:tools-call-with-progress

  # Sampling and elicitation. No tool asks the client's model or its user for anything.
  - tools-call-sampling:tools-call-sampling
  - tools-call-elicitation:tools-call-elicitation
  - elicitation-sep1034-defaults:elicitation-sep1034-general
  - elicitation-sep1330-enums:elicitation-sep1330-general

  # Subscriptions. The resources capability is declared without subscribe.
  - resources-subscribe:resources-subscribe
  - resources-unsubscribe:resources-unsubscribe

  # Sessions, which are optional. Without one, these two warn that they have nothing to test.
  - server-sse-multiple-streams:server-sse-multiple-streams-session
  - server-sse-polling:server-sse-polling-session

  # References in a schema. They are inlined on purpose, since some clients cannot follow them.
  - json-schema-2020-12:json-schema-2020-12-$defs
