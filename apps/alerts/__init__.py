"""Rules and notifications. Reads the other apps' state periodically."""
