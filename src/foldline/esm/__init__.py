"""The ESM-2 language model: checkpoint to graph, encoder and head."""
