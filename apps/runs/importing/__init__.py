"""From a queued upload to stored runs."""
