"""The neural rule parser: an attention encoder-decoder from rule text to module tree."""
