"""From a grid of options to its cells: planning, computing and assembling them."""
