"""File input and output shared by all problem types."""

from aco.io.writing import save_table, save_text, serialize_table, write_atomically

__all__ = ["save_table", "save_text", "serialize_table", "write_atomically"]
