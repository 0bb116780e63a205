"""What a kernel is: its name, its target, and the description that its family derives."""
