"""Training a segmenter. Only `train` imports PyTorch, so the processes that prepare batches start quickly."""
