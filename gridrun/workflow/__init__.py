"""From a request to its answer: plan, run, controls and report."""
