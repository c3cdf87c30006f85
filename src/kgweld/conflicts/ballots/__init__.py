"""What a method is given, and the ways of counting it."""
