"""The parts of train_pictures.py."""
