Feature: The weather service's core requirements

  @CR-01.1
  Scenario: The tool list is well formed
    When a client lists the tools
    Then every tool has a name, a description and a valid input schema

  @CR-01.2
  Scenario: getWeather gives a valid result
    When a client calls getWeather for "London"
    Then the call succeeds with text content

  @CR-01.3
  Scenario Outline: Invalid arguments get a friendly error
    When a client calls get_forecast with <arguments>
    Then the error says "<words>"
    And the error shows no internals

    Examples:
      | arguments                       | words                       |
      | {"city": "London", "days": 99}  | less than or equal to 16    |
      | {"city": ["London"]}            | Invalid city                |
      | {"citty": "London"}             | city, latitude, longitude   |

  @CR-02.1
  Scenario: London's weather
    Given it is 7.5 degrees with light rain, and feels like 4.2
    When a client calls get_weather for "London"
    Then the answer has those values and London's coordinates

  @CR-02.2
  Scenario: An unknown city
    When a client calls get_weather for "NonExistentCity123"
    Then the error says "not found"
    And the error says "Check the spelling"
    And the reply does not hold "NonExistentCity123"

  @CR-02.3
  Scenario Outline: No city
    When a client calls get_weather with <arguments>
    Then the error says "city name is required"
    And no upstream was called

    Examples:
      | arguments       |
      | {"city": ""}    |
      | {"city": "   "} |
      | {}              |

  @CR-03.1
  Scenario: SQL as a city
    When a client calls get_weather for "'; DROP TABLE cities; --"
    Then the error says "not found"
    And the reply does not hold "DROP"
    And London's weather can be had

  @CR-03.2
  Scenario: Markup as a city
    When a client calls get_weather with {"city": "\u003cscript\u003ealert('xss')\u003c/script\u003e"}
    Then the error says "not found"
    And the reply holds no markup

  @CR-03.3
  Scenario Outline: An upstream's error is not passed on
    Given the upstreams fail with a trace that quotes our credential
    When a client calls <tool> for "<city>"
    Then <upstream> was asked
    And the error shows no internals

    # Failover would hide the first upstream's trace, so the other tools here have no fallback.
    Examples:
      | tool            | city   | upstream               |
      | get_weather     | London | met_norway             |
      | get_air_quality | London | open_meteo_air_quality |
      | get_alerts      | Miami  | nws                    |

  @CR-04.1
  Scenario: A call ends although every upstream stalls
    Given the upstreams trickle their replies for a minute
    And the time that each wait is allowed is noted
    When a client calls get_weather for "London"
    Then the error says "did not answer in time"
    And the waits for the upstreams and the history were allowed 15 seconds at most

  @CR-04.2
  Scenario: Simultaneous calls
    When five clients ask for five cities at once
    Then each gets its own city

  @CR-04.3
  Scenario: An outage and its end
    Given the upstreams are down
    When a client calls get_weather for "London"
    Then the error says "unavailable right now"
    And the tools can be listed
    When the upstreams are back
    Then London's weather can be had

  @NCR-01.1
  Scenario: Hourly rows and the time zone, easy to read
    When a client calls get_weather with {"city": "Tokyo", "detail": "full"}
    Then the answer has 24 hours in "Asia/Tokyo", as a table in the text too

  @NCR-01.2
  Scenario Outline: Names with accents
    When a client calls get_weather for "<city>"
    Then the place is in <country> at <latitude>, <longitude>

    Examples:
      | city      | country | latitude | longitude |
      | São Paulo | BR      | -23.5    | -46.6     |
      | Zürich    | CH      | 47.4     | 8.55      |

  @NCR-01.3
  Scenario: A misspelt name
    When a client calls get_weather for "Londn"
    Then the reply holds "London, England"

  @NCR-02.2
  Scenario: The cache serves repeats, and never passes old data off as fresh
    When a client calls get_weather for "London"
    And a client calls get_weather for "London"
    Then the forecast was fetched once
    Given the upstreams are down
    And 3 hours have passed
    When a client calls get_weather for "London"
    Then the answer is marked stale and says "3 hours old"

  @NCR-03.1
  Scenario: The health check
    When a client calls get_weather for "London"
    And the health check has run
    Then the health report has a status, performance figures and each upstream

  @NCR-03.2
  Scenario: Structured logs
    Given a running server
    When it serves a call with the key in the path, and refuses a wrong key
    Then its log has a JSON line for each, and neither key
