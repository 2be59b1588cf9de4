"""What the scripts that write fixtures share: independent implementations, and model-written rows."""
