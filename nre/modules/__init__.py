"""The actions of a module tree, symbolic and neural, and the executors that run them."""
