"""PCD, the Point Cloud Library's format, as text, binary and compressed."""
