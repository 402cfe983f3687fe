"""The pretrained transformer and word vectors."""
