"""The two papers' classifiers, networks, CTGAN and studies."""
