"""Methods that turn a scanpath into a probability, and their training."""
