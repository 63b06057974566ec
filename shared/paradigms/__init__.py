"""The ways in which a phase of an experiment gives its trials."""
