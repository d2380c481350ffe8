"""One module for each page. Each reads what its template shows, and nothing here changes a sensor."""
