"""The bench of real fine-tunes that the checkup is tried on."""
