"""The binary layout of a `.sgpc` file. Knows nothing about points."""
