"""Times ILS beside each reference in one run."""
