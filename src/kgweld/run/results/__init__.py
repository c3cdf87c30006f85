"""What a job found, in the forms that people and other tools read."""
