"""Reading expression tables, and the data sets that gridrun knows by name."""
