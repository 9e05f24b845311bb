"""Steps that prepare expression values, each fitted on training rows alone."""
