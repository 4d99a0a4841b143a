"""The model that scores the 24 poses of any object, from six views of it."""
