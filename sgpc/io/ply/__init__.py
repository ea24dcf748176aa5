"""PLY, as text and in both byte orders."""
