"""LAS 1.0 to 1.5, LAZ and COPC."""
