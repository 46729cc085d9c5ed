"""What every other package may use: the deadline, the environment, logs and redaction."""
