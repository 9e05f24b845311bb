"""Steps that make cohorts comparable. They use a new cohort's values, and never its labels."""
