"""The two applications of Hu et al. 2016: sentiment with the but-rule, and named entities."""
