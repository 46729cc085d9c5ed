Feature: Documents, exchange rates, news and soccer

  Background:
    Given the service is a demo, on Sunday 2026-12-27

  @FAM-1
  Scenario Outline: A family is hidden from a key without its scope
    Then <tool> is neither listed nor served
    Given the key has the scope <scope>
    Then <tool> is listed

    Examples:
      | tool                  | scope                |
      | get_exchange_rate     | finance              |
      | get_news              | news                 |
      | get_soccer_matches    | sports               |
      | vector-store-file-add | vector_stores:files  |
      | vector-store-search   | vector_stores:search |

  @FIN-1
  Scenario: What are 100 dollars in yen?
    Given the key has the scope finance
    When a client calls get_exchange_rate with {"from_currency": "usd", "to_currency": "JPY", "amount": 100}
    Then the call succeeds with text content
    And the reply holds "Simulated data"
    And the reply holds "Thursday 2026-12-24"
    And the reply holds "cross rate"

  @FIN-2
  Scenario: An unknown currency
    Given the key has the scope finance
    When a client calls get_exchange_rate with {"from_currency": "BTC", "to_currency": "EUR"}
    Then the error says "AUD, BRL, CAD"

  @NEWS-1
  Scenario: What is new about interest rates?
    Given the key has the scope news
    When a client calls get_news with {"query": "interest rates"}
    Then the call succeeds with text content
    And the reply holds "Simulated data"
    And the reply holds "Bank of Veldoria holds interest rates"
    And the reply does not hold "Coffee"
    And the reply holds no markup

  @NEWS-2
  Scenario: An unknown topic
    Given the key has the scope news
    When a client calls get_news with {"topic": "gardening"}
    Then the error says "business, technology, world"

  @SPORT-1
  Scenario: Did Arsenal win?
    Given the key has the scope sports
    When a client calls get_soccer_matches with {"team": "Arsenal"}
    Then the summary matches "^Simulated data.* Latest: [^.]*Arsenal FC[^.]*, Sat 2026-12-26 15:00, Premier League \((.* won|a draw)\)"

  @SPORT-2
  Scenario: When do Bayern play next?
    Given the key has the scope sports
    When a client calls get_soccer_matches with {"team": "Bayern Munich", "timezone": "Europe/Berlin"}
    Then the summary matches "Next: [^.]*FC Bayern München[^.]*, Wed 2026-12-30 16:00, Champions League"

  @SPORT-3
  Scenario: An unknown team
    Given the key has the scope sports
    When a client calls get_soccer_matches with {"team": "Inter Miami"}
    Then the error says "unknown, or not covered"
    And the error says "Premier League, Bundesliga"

  @VS-6
  Scenario: A document is added, and found
    Given the key has the scope vector_stores:write vector_stores:files vector_stores:search
    And 1 stores
    Then a document that is added to the store is found by its words
