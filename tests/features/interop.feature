Feature: Clients that others wrote can use the service

  Background:
    Given it is 31.5 degrees everywhere

  @IO-1
  Scenario: A stdio client initialises, lists the tools and calls two
    When the example client starts the service on stdio and initialises
    Then it lists get_weather and get_forecast
    And it shows 32 degrees for Mumbai, rounded as people say it
    And it shows three days of 31.5 degrees for Chennai

  @IO-2 @drill
  Scenario: Two agent frameworks use the same unchanged server
    Given a running server
    When the example agents ask it how warm Mumbai is
    Then Pydantic AI answers 31.5 degrees
    And OpenAI Agents SDK answers 31.5 degrees
    And the server has recorded a call from each

  @VS-6
  Scenario: A 2024-11-05 client works with plain POSTs
    Given a running server
    When a client posts a 2024-11-05 handshake, a list and a call, with no MCP headers
    Then the server agrees to 2024-11-05 and lists get_weather
    And the text of the result says 31.5 degrees

  @VS-6
  Scenario: A page on an allowed origin works through CORS
    Given a server that allows one site
    When a page of that site opens in Chromium
    Then its script reads 31.5 degrees, in a legacy and in a modern revision
    And its script can read why a wrong key is refused

  @VS-6
  Scenario: A page on any other origin is refused
    Given a server that allows one site
    When a page of another site opens in Chromium
    Then the browser keeps its script from calling the server
    And the server refuses a request that needs no preflight, even with a valid key
