"""The evaluation protocol: splits, noise, metrics, and the plan of all folds to fit."""
