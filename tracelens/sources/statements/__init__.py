"""From a log line to the statement that printed it."""
