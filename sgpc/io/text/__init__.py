"""Tables of text: XYZ, CSV and PTS."""
