"""Ways to combine templates with another method."""
