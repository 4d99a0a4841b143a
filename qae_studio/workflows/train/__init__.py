"""Training on a user's shapes."""
