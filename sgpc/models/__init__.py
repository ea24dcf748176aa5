"""Networks and their weights. `store` loads weights without PyTorch."""
