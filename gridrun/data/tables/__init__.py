"""Understanding a table: its layout, its labels and its sample sheet."""
