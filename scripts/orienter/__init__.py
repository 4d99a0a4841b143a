"""Training the orienter. `python -m scripts.train_orienter` runs it."""
