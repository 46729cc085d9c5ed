# The checks of features that weathermcp does not offer, as scenario:check. All others must pass.
server:
  # Progress notices. They need a stream, and every reply is one JSON document.
  - tools-call-with-progress:tools-call-with-progress

  # Tools that depend on a capability of the client. A tool has no way to require one.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400

  # Results that ask for more input. No tool or prompt asks the client's model or user for anything.
  - input-required-result-basic-elicitation:sep-2322-elicitation-incomplete
  - input-required-result-basic-list-roots:sep-2322-list-roots-incomplete
  - input-required-result-basic-sampling:sep-2322-sampling-incomplete
  - input-required-result-capability-check:sep-2322-respect-client-capabilities
  - input-required-result-ignore-extra-params:sep-2322-ignore-unexpected-params
  - input-required-result-missing-input-response:sep-2322-missing-response-rerequests
  - input-required-result-multi-round:sep-2322-multi-round-r1
  - input-required-result-multiple-input-requests:sep-2322-multiple-inputs-incomplete
  - input-required-result-non-tool-request:sep-2322-non-tool-incomplete
  - input-required-result-request-state:sep-2322-request-state-incomplete
  - input-required-result-result-type:sep-2322-result-type-included
  - input-required-result-tampered-state:sep-2322-reject-tampered-state

  # Arguments mirrored in Mcp-Param headers. No argument is marked with x-mcp-header.
  - http-custom-header-server-validation:sep-2243-server-no-xmcp-tool
  - http-custom-header-server-validation:sep-2243-server-decode-base64
  - http-custom-header-server-validation:sep-2243-server-validate-param-match
  - http-custom-header-server-validation:sep-2243-server-reject-invalid-param-chars
  - http-custom-header-server-validation:sep-2243-server-reject-param-mismatch

  # References in a schema. They are inlined on purpose, since some clients cannot follow them.
  - json-schema-2020-12:json-schema-2020-12-$defs
  - json-schema-2020-12:sep-2106-anchor-keyword-preserved
