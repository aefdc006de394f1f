"""Training. Most of this package needs the ``train`` extra."""
