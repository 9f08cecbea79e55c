"""Linux metrics, shared by all the collectors that read a machine."""
