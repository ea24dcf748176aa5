"""The light RandLA-Net that labels points."""
