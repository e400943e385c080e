"""What the templates show: how often each is printed, which are new at an incident, and what a good run lacks."""
