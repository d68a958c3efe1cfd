"""The widgets that labs are built from."""
