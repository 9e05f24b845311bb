"""What several selectors compute alike: bins, orderings, contrasts and information."""
