"""Pictures of clouds and their graphs."""
