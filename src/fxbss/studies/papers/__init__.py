"""The experiments of Park, Oh and Lee, and of Yuan, Wang and Chambers."""
