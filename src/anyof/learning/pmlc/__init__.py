"""PMLC: a Bayesian low-rank classifier, fitted by mean-field updates. docs/pmlc.md derives them."""
