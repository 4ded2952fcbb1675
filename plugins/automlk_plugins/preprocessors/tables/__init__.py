"""From tables, and matrices of unrelated columns, to vectors."""
