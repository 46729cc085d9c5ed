Feature: OpenAI vector stores

  Background:
    Given the server has an OpenAI credential and the key has every scope

  @VS-1
  Scenario: Creating a store
    When a client calls vector-store-create with {"name": "docs", "expires_after_days": 7, "metadata": {"team": "a"}}
    Then the text block is the JSON of that store

  @VS-2
  Scenario: Paging and sorting
    Given 45 stores
    Then they can be walked in pages of 20, in either order and backwards

  @VS-3
  Scenario: Getting and deleting a store
    Given 1 stores
    Then the store can be read and deleted, and is then not found

  @VS-4
  Scenario: The key in the path, from the environment
    Given a running server
    When it serves a call with the key in the path, and refuses a wrong key
    Then its log has a JSON line for each, and neither key

  @VS-5
  Scenario: A transient failure is retried
    Given OpenAI limits our rate, then fails once, then answers
    When a client calls vector-store-list with {}
    Then the call succeeds with text content

  @VS-5
  Scenario: A lasting failure is reported
    Given the upstreams are down
    When a client calls vector-store-list with {}
    Then the reply holds "OpenAI API error: it answered with status 503"
