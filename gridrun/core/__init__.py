"""What every layer shares: samples, outcomes, metrics, training rows, methods and options."""
