"""MeteoAlarm: the warnings of Europe's national weather services."""
