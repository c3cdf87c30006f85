"""What records say, in the forms in which they are compared."""
