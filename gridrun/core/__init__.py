"""What every layer shares: samples, outcomes, training rows, methods and options."""
