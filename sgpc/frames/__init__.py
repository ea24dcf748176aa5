"""From a cloud to the records of one frame and back: what all three methods share."""
