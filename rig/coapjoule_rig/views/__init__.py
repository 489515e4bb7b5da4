"""Results as the commands print them: text, or JSON."""
