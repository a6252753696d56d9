"""Give each variable and batch its status. `rules` decides, and `judge` runs the five steps."""
