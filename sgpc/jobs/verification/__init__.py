"""`sgpc verify`: a file's soundness, and each method's promise."""
