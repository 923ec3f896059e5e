"""Components that the classifiers share: validation, scalers, feature weights and tie-breaking."""
