"""What is kept in the database, each with its tables and queries."""
