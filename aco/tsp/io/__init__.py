"""Reading and writing cities and tours."""
