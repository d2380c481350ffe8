"""From the broker to the database, a batch at a time, with a receipt after each commit."""
