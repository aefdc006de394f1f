"""Score any predictor against known structures."""
