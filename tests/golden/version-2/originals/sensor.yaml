model: vlp16
